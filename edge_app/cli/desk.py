"""`detect`. A bad file is reported, and the others still get their answers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import asdict, replace

from edge_app.camera.masks import masked
from edge_app.camera.stills import load_still
from edge_app.camera_address import is_mistyped_url, is_url, shown
from edge_app.cli import text
from edge_app.config import Config
from edge_app.drawing.outputs import PICTURE_SUFFIXES, output_paths, save_picture
from edge_app.errors import SignTrackError
from edge_app.geometry import rounded
from edge_app.messages import Still
from edge_app.output_file import check_apart
from edge_app.picture import Picture
from edge_app.runtime.still import StillReader


def with_threads(config: Config, threads: int | None) -> Config:
    return replace(config, models=replace(config.models, threads=threads or config.models.threads))


def _load(image: str) -> Picture:
    if is_url(image) or is_mistyped_url(image):
        raise SignTrackError(f"{shown(image)}: not a file; for a camera, use signtrack run")
    return load_still(Path(image))


def _tell(still: Still, region: str | None) -> None:
    text.say(f"{still.image}: words {len(still.words)}, signs {len(still.signs)}")
    for sign in still.signs:
        text.say(f"  {text.describe_sign(sign)}  at {list(map(round, sign.box))}")
    if region is None and any(sign.value and not sign.unit for sign in still.signs):
        text.say(f"  {text.NO_REGION}")


def _explain(read: StillReader, config: Config, picture: Picture, name: str, as_json: bool, sheet: Path) -> None:
    from edge_app.explanation.sheet import draw_sheet
    from edge_app.explanation.trace import Tracer

    tracer = Tracer(read, config.detection, picture)
    still, stories = Still(name, *read.report(picture, tracer.findings)), tracer.stories()
    if as_json:
        regions = [
            {"name": s.name, "box": rounded(s.box), "reported": s.reported, "steps": [t._asdict() for t in s.steps]}
            for s in stories
        ]
        text.say_json(asdict(still) | {"regions": regions})
    else:
        _tell(still, config.region)
        for story in stories:
            text.say(f"{story.name} at {list(map(round, story.box))}")
            for step in story.steps:
                text.say(f"  {step.stage:10} {step.says}")
    save_picture(draw_sheet(picture, still, stories), sheet)
    text.note(f"each stage's view is in {sheet}")


def detect(images: Sequence[str], config: Config, as_json: bool, annotate: str | None, explain: bool) -> int:
    ending = ".explained.png" if explain else ".annotated.jpg"
    outputs = output_paths(annotate or ".", images, PICTURE_SUFFIXES, ending) if annotate or explain else []
    check_apart(outputs, map(Path, images))
    read, status = StillReader(config), 0
    for index, image in enumerate(images):
        try:
            picture = masked(_load(image), config.camera.masks)
            if explain:
                _explain(read, config, picture, text.shown(image), as_json, outputs[index])
                continue
            still = Still(text.shown(image), *read(picture))
            if as_json:
                text.say_json(still)
            else:
                _tell(still, config.region)
            if outputs:
                from edge_app.drawing.overlay import annotated

                save_picture(annotated(picture.to_bgr(), still.words, still.signs), outputs[index])
        except SignTrackError as error:
            text.complain(error)
            status = 1
    return status
