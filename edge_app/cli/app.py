"""The commands and their options. Each imports its work only when it runs, so that `--help` is instant."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from edge_app.errors import SignTrackError

app = typer.Typer(
    help="Finds, follows and reads the signs ahead.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

ConfigFile = Annotated[Path | None, typer.Option("--config", help="TOML config file.", readable=False)]
Region = Annotated[str | None, typer.Option(help="ISO 3166-1 alpha-2 country; gives round signs their unit.")]
Hardware = Annotated[
    str | None, typer.Option(metavar="NAME", help="A shipped hardware profile, or the path of your own.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines and nothing else.")]
Threads = Annotated[
    int | None, typer.Option(min=1, max=256, help="Most threads to use; 1 unless the config says more.")
]


@app.command()
def demo() -> None:
    """Run the real service once through a bundled drive, printing signs as they are confirmed."""
    from edge_app.cli import live

    live.demo()


@app.command()
def run(
    config: ConfigFile = None,
    source: Annotated[
        str | None, typer.Option(help="Video, image folder, /dev/videoN, rtsp:// URL or GStreamer pipeline.")
    ] = None,
    publish: Annotated[str | None, typer.Option(metavar="ENDPOINT", help="ZeroMQ endpoint to publish on.")] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file again and again.")] = False,
    region: Region = None,
    hw: Hardware = None,
) -> None:
    """Run the service. A file plays at its own frame rate."""
    from edge_app.cli import live

    live.run(config, source, publish, loop, region, hw)


@app.command()
def listen(
    endpoint: Annotated[str | None, typer.Argument(help="Where the service publishes.")] = None, as_json: AsJson = False
) -> None:
    """Print a running service's events."""
    from edge_app.cli import live

    live.listen(endpoint, as_json)


@app.command()
def detect(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...")],
    config: ConfigFile = None,
    region: Region = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Find and read the words and signs in pictures."""
    from edge_app.cli import desk
    from edge_app.config import load_config

    raise typer.Exit(desk.detect(images, desk.with_threads(load_config(config, region), threads), as_json))


@app.command()
def replay(
    videos: Annotated[list[str], typer.Argument(metavar="VIDEO...")],
    config: ConfigFile = None,
    region: Region = None,
    threads: Threads = None,
    hw: Hardware = None,
    as_json: AsJson = False,
) -> None:
    """Play videos through the pipeline as fast as it goes, with the same output every time."""
    from edge_app.cli import desk
    from edge_app.hardware.profiles import configure_replay

    settings, timing = configure_replay(config, region, hw)
    raise typer.Exit(desk.replay(videos, desk.with_threads(settings, threads), timing, as_json))


@app.command()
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
    raise typer.Exit(profiling.profile(plan, out if tune else None, html, trace, as_json))


@app.command()
def doctor(config: ConfigFile = None, hw: Hardware = None, as_json: AsJson = False) -> None:
    """Say what is wrong with this installation, and the fix. Exits 1 if anything is."""
    from edge_app.cli import doctor as command

    raise typer.Exit(command.doctor(config, hw, as_json))


def main() -> None:
    # Idle BLAS threads would spin on the cores that the stages need, and the supervisor must fork without any.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up as Ctrl-C does
    try:
        app(prog_name="signtrack")
    except SignTrackError as error:
        from edge_app.cli.text import complain

        complain(error)
        sys.exit(1)
