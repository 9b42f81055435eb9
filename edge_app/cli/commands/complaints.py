"""Commands that take a complaint back to its moment, and that into a labelled set."""

from pathlib import Path
from typing import Annotated

import typer

from edge_app.cli.options import AsJson, ConfigFile, From, Hardware, Region, Threads, To, Vehicle

commands = typer.Typer()


@commands.command()
def why(
    recording: Annotated[Path, typer.Argument(help="The folder that run --record wrote, or a file of it.")],
    time: Annotated[
        str | None, typer.Argument(help="A local time such as 14:05, or seconds. Without one, it lists the marks.")
    ] = None,
    pictures: Annotated[Path, typer.Option(metavar="DIR", help="Where the signs' pictures go.")] = Path(),
    as_json: AsJson = False,
) -> None:
    """Say what limit the vehicle was told at a moment, and why."""
    from edge_app.cli import why as command
    from edge_app.runtime.local_time import parse_when

    command.why(recording, None if time is None else parse_when(time), pictures, as_json)


@commands.command()
def export(
    drive: Annotated[str, typer.Argument(help="A recording, a video, or a folder of frames.")],
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The folder of a labelled set, new or not.")],
    start: From,
    end: To,
    every: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="Between the frames that are saved.")] = 0.5,
    train: Annotated[bool, typer.Option("--train", help="Add the frames to train.jsonl, not check.jsonl.")] = False,
    config: ConfigFile = None,
    region: Region = None,
    vehicle: Vehicle = None,
    threads: Threads = None,
    hw: Hardware = None,
) -> None:
    """Save a part of a drive as frames and a clip, with draft labels to correct."""
    from edge_app.cli import export as command
    from edge_app.cli.desk import with_threads
    from edge_app.config import with_vehicle
    from edge_app.hardware.profiles import configure_replay
    from edge_app.runtime.excerpt import Span

    settings, timing = configure_replay(config, region, hw)
    settings = with_threads(with_vehicle(settings, vehicle), threads)
    command.run(drive, settings, timing, Span.parse(start, end), folder, "train" if train else "check", every)
