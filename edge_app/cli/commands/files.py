"""Commands that work through files at a desk."""

from pathlib import Path
from typing import Annotated

import typer

from edge_app.cli.options import (
    Annotate,
    AsJson,
    ConfigFile,
    Detector,
    From,
    Hardware,
    Region,
    Threads,
    To,
    TrackOffset,
    Vehicle,
)

commands = typer.Typer()


@commands.command()
def detect(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...")],
    config: ConfigFile = None,
    region: Region = None,
    threads: Threads = None,
    detector: Detector = None,
    annotate: Annotate = None,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Say which rule rejected what, and draw each stage's view, in OUT or here."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find and read the words and signs in pictures."""
    from edge_app.cli import desk
    from edge_app.config import load_config, with_detector

    settings = with_detector(load_config(config, region), detector)
    raise typer.Exit(desk.detect(images, desk.with_threads(settings, threads), as_json, annotate, explain))


@commands.command()
def replay(
    videos: Annotated[list[str], typer.Argument(metavar="VIDEO...", help="Videos, recordings, or folders.")],
    config: ConfigFile = None,
    region: Region = None,
    threads: Annotated[
        int | None, typer.Option(min=1, max=256, help="Most threads in all; by default one for each drive and core.")
    ] = None,
    vehicle: Vehicle = None,
    track_offset: TrackOffset = None,
    hw: Hardware = None,
    detector: Detector = None,
    annotate: Annotate = None,
    start: From = None,
    end: To = None,
    inventory: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", readable=False, help="List the signs in a .csv, .jsonl or .geojson file; repeatable."
        ),
    ] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="List each physical sign once, however many drives passed it.")
    ] = False,
    lettering: Annotated[
        bool, typer.Option("--lettering", help="List shop signs and other text too, and not only road signs.")
    ] = False,
    crops: Annotated[
        Path | None, typer.Option(metavar="DIR", readable=False, help="Save a JPEG of each listed sign here.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Reuse drives finished with the same settings.")] = False,
    work_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", readable=False, help="Where finished drives are kept; a cluster must share it."),
    ] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to do the work.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play drives through the pipeline as fast as it goes, with the same output every time."""
    from edge_app.cli import replay as command
    from edge_app.config import with_detector, with_vehicle
    from edge_app.hardware.profiles import configure_replay
    from edge_app.runtime.excerpt import Span

    settings, timing = configure_replay(config, region, hw)
    settings = with_vehicle(settings, vehicle, track_offset)
    span = Span.parse(start, end)
    options = command.Options(
        as_json, threads, annotate, inventory or [], resume, work_dir, cluster or None, span, merge, lettering, crops
    )
    raise typer.Exit(command.replay(videos, with_detector(settings, detector), timing, options))


@commands.command()
def diff(
    a: Annotated[
        str, typer.Argument(help="Output of replay, detect or listen with --json, an inventory or a recording.")
    ],
    b: Annotated[str, typer.Argument(help="Another, for the same drives or pictures.")],
    as_json: AsJson = False,
) -> None:
    """List the signs that changed between two outputs. Exits 0 if none did, 1 if some did, and 2 on a fault."""
    from edge_app.cli import diff as command

    raise typer.Exit(command.diff(a, b, as_json))
