"""Commands that measure and check."""

from pathlib import Path
from typing import Annotated

import typer

from edge_app.cli.options import AsJson, ConfigFile, Detector, Hardware, Region, Threads, TrackOffset, Vehicle

commands = typer.Typer()


@commands.command()
def profile(
    hw: Hardware = None,
    config: ConfigFile = None,
    source: Annotated[str | None, typer.Option(help="A clip, which loops, or a camera; else the demo drive.")] = None,
    budget_ms: Annotated[float | None, typer.Option(min=0.01, max=1000, help="Instead of the profile's.")] = None,
    seconds: Annotated[float, typer.Option(min=2, max=3600, help="How long to measure.")] = 12,
    publish: Annotated[str | None, typer.Option(metavar="ENDPOINT", help="Let others subscribe to the trial.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write a report with plots.")] = None,
    trace: Annotated[Path | None, typer.Option(help="Write a trace for Perfetto.")] = None,
    tune: Annotated[bool, typer.Option("--tune", help="Find the best settings that hold on this machine.")] = False,
    out: Annotated[Path, typer.Option(help="Where --tune writes its profile.")] = Path("tuned.toml"),
    as_json: AsJson = False,
) -> None:
    """Say whether this machine holds a hardware profile's budget. Exits 1 if not."""
    from edge_app.cli import profiling
    from edge_app.profiling.plan import make_plan

    plan = make_plan(config, hw, source, budget_ms, seconds, publish, on_this_machine=tune)
    raise typer.Exit(profiling.profile(plan, config, out if tune else None, html, trace, as_json))


@commands.command("eval")
def evaluate(
    labels: Annotated[Path, typer.Argument(metavar="SET", help="A label file or a folder: ours, or ICDAR's.")],
    media: Annotated[Path | None, typer.Option(help="The folder of the pictures or videos, if not SET's.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write a gallery of the misses and false finds.")] = None,
    config: ConfigFile = None,
    region: Region = None,
    vehicle: Vehicle = None,
    track_offset: TrackOffset = None,
    threads: Threads = None,
    hw: Hardware = None,
    detector: Detector = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 on a wrong limit, a false sign, or a case that is not right.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Measure accuracy on labelled pictures or clips. Exits 1 if one is missing or damaged."""
    from edge_app.cli import evaluate as command
    from edge_app.cli.desk import with_threads
    from edge_app.config import load_config, with_detector, with_vehicle
    from edge_app.evaluation.sets import load_set
    from edge_app.hardware.profiles import AS_IT_IS, configure_replay

    labelled = load_set(labels, media)
    as_detect = labelled.stills and not hw
    settings, timing = (load_config(config, region), AS_IT_IS) if as_detect else configure_replay(config, region, hw)
    settings = with_threads(with_detector(with_vehicle(settings, vehicle, track_offset), detector), threads)
    if html:
        command.check_page(html, labelled, settings, config)
    labelled = labelled.without_regions() if region else labelled
    raise typer.Exit(command.run(labelled, settings, timing, html, as_json, strict))


@commands.command()
def doctor(config: ConfigFile = None, hw: Hardware = None, as_json: AsJson = False) -> None:
    """Say what is wrong with this installation, and the fix. Exits 1 if anything is."""
    from edge_app.cli import doctor as command

    raise typer.Exit(command.doctor(config, hw, as_json))
