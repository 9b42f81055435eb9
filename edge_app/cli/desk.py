"""`detect`. A bad file is reported, and the others still get their answers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from edge_app.cli import text
from edge_app.config import Config
from edge_app.drawing.outputs import PICTURE_SUFFIXES, output_paths, save_picture
from edge_app.errors import SignTrackError
from edge_app.messages import Still
from edge_app.output_file import check_apart


def with_threads(config: Config, threads: int | None) -> Config:
    return replace(config, models=replace(config.models, threads=threads or config.models.threads))


def _tell(still: Still) -> None:
    text.say(f"{still.image}: words {len(still.words)}, signs {len(still.signs)}")
    for sign in still.signs:
        text.say(f"  {text.describe_sign(sign)}  at {list(map(round, sign.box))}")


def detect(images: Sequence[str], config: Config, as_json: bool, annotate: str | None) -> int:
    from edge_app.camera.stills import load_still
    from edge_app.runtime.still import StillReader

    outputs = output_paths(annotate, images, PICTURE_SUFFIXES, ".annotated.jpg") if annotate else []
    check_apart(outputs, map(Path, images))
    read, status = StillReader(config), 0
    for index, image in enumerate(images):
        try:
            picture = load_still(Path(image))
            still = Still(text.shown(image), *read(picture))
            (text.say_json if as_json else _tell)(still)
            if outputs:
                from edge_app.drawing.overlay import annotated

                save_picture(annotated(picture.to_bgr(), still.words, still.signs), outputs[index])
        except SignTrackError as error:
            text.complain(error)
            status = 1
    return status
