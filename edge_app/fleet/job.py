"""One drive's replay: the same piece of work in this process, in another, or on a cluster."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from edge_app.camera.feed import check_source
from edge_app.camera_address import is_live, redact
from edge_app.config import Config
from edge_app.drawing.video import annotated_video
from edge_app.errors import SignTrackError
from edge_app.fleet import store
from edge_app.fleet.crops import CroppedExcerpt, Cropping
from edge_app.hardware.profiles import Timing
from edge_app.messages import HealthMessage, LimitMessage, Message
from edge_app.output_file import blaming
from edge_app.runtime.excerpt import WHOLE, Excerpt, Span, TimedFrame

Listener = Callable[[Message], object]


class Keeping(NamedTuple):
    """`settings` is the digest on the machine that gave the work out."""

    folder: Path
    settings: str
    resume: bool


class Job(NamedTuple):
    """The drive is `config.camera.source`, and `video` is where its annotated frames go."""

    config: Config
    timing: Timing
    video: Path | None = None
    keeping: Keeping | None = None
    span: Span = WHOLE
    cropping: Cropping | None = None


class Outcome(NamedTuple):
    """A drive that fails part of the way has both `messages` and an `error`."""

    messages: Path | None = None
    error: str | None = None
    skipped: bool = False


def _check_drive(source: str) -> None:
    if is_live(source):  # never started, even if a file has that name
        advice = "rename this file" if Path(source).is_file() else "use signtrack run"
        raise SignTrackError(f"{redact(source, source)}: a live camera cannot be replayed; {advice}")
    check_source(source)


def _play(job: Job, *listeners: Listener) -> str | None:
    """Returns the fault that ended the drive early, so that what came before it is kept."""
    with ExitStack() as stack:
        video = job.video and stack.enter_context(annotated_video(job.video, job.config.models.threads))
        drive, limit = (job.config, job.timing, job.span), LimitMessage(state="unknown")
        playing = CroppedExcerpt(*drive, job.cropping) if job.cropping else Excerpt(*drive)
        try:
            for message in playing:
                if isinstance(message, LimitMessage):
                    limit = message
                elif video and isinstance(message, TimedFrame):
                    video.add(playing.picture(message), message, limit)
                for listener in () if isinstance(message, HealthMessage) else listeners:
                    listener(message)
        except SignTrackError as error:
            return str(error)
    return None


def _is_done(job: Job, messages: Path) -> bool:
    return store.is_whole(messages) and (job.cropping is None or job.cropping.is_done(store.messages_in(messages)))


def _play_and_keep(job: Job, keeping: Keeping, *listeners: Listener) -> Outcome:
    drive = Path(job.config.camera.source)
    if store.settings_digest(job.config, job.timing) != keeping.settings:
        raise SignTrackError(f"{drive}: its worker has other models, rules or versions than this run began with")
    digest = store.drive_digest(drive, keeping.settings, job.span)
    with blaming(keeping.folder):
        if keeping.resume and _is_done(job, done := store.finished_path(keeping.folder, digest, job.video)):
            done.touch()
            return Outcome(done, skipped=True)
        partial = store.unfinished_path(keeping.folder)
        with store.writing(partial) as write:
            error = _play(job, write, *listeners)
        if error:
            return Outcome(partial, error)
        return Outcome(partial.replace(store.finished_path(keeping.folder, digest, job.video)))


def work(job: Job, *listeners: Listener) -> Outcome:
    """Listeners hear each message as it is made, and so none of a drive that is skipped."""
    try:
        _check_drive(job.config.camera.source)
        return _play_and_keep(job, job.keeping, *listeners) if job.keeping else Outcome(error=_play(job, *listeners))
    except SignTrackError as error:
        return Outcome(error=str(error))
