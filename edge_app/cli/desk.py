"""`detect` and `replay`. A bad file is reported, and the others still get their answers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from edge_app.camera.address import is_live, redact
from edge_app.cli import text
from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.hardware.profiles import Timing
from edge_app.messages import FrameMessage, Still


def with_threads(config: Config, threads: int | None) -> Config:
    return replace(config, models=replace(config.models, threads=threads or config.models.threads))


def _for_each(names: Sequence[str], work: Callable[[str], None]) -> int:
    status = 0
    for name in names:
        try:
            work(name)
        except SignTrackError as error:
            text.complain(error)
            status = 1
    return status


def _shown(name: str) -> str:
    return name.encode(errors="replace").decode()


def detect(images: Sequence[str], config: Config, as_json: bool) -> int:
    from edge_app.camera.stills import load_still
    from edge_app.runtime.still import StillReader

    read = StillReader(config)

    def answer(image: str) -> None:
        still = Still(_shown(image), *read(load_still(Path(image))))
        if as_json:
            text.say_json(still)
            return
        text.say(f"{still.image}: words {len(still.words)}, signs {len(still.signs)}")
        for sign in still.signs:
            text.say(f"  {text.describe_sign(sign)}  at {list(map(round, sign.box))}")

    return _for_each(images, answer)


def replay(videos: Sequence[str], config: Config, timing: Timing, as_json: bool) -> int:
    from edge_app.runtime.replay import replay as play

    def answer(video: str) -> None:
        if is_live(video) and not Path(video).is_file():
            raise SignTrackError(f"{redact(video, video)}: a live camera cannot be replayed; use signtrack run")
        narrator, name = text.Narrator(), _shown(video)
        for message in play(replace(config, camera=replace(config.camera, source=video, loop=False)), timing):
            if not as_json:
                if message.topic == "limit" and message.seq == 0:
                    text.say(f"{name}:")
                narrator.tell(message)
            elif isinstance(message, FrameMessage):
                text.say_json(
                    {"video": name}
                    | {key: getattr(message, key) for key in ("frame", "status", "examined", "blind", "words", "signs")}
                )

    return _for_each(videos, answer)
