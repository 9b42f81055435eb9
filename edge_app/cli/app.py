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
) -> None:
    """Run the service. A file plays at its own frame rate."""
    from edge_app.cli import live

    live.run(config, source, publish, loop, region)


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

    raise typer.Exit(desk.detect(images, desk.settings(config, region, threads), as_json))


@app.command()
def replay(
    videos: Annotated[list[str], typer.Argument(metavar="VIDEO...")],
    config: ConfigFile = None,
    region: Region = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Play videos through the pipeline as fast as it goes, with the same output every time."""
    from edge_app.cli import desk

    raise typer.Exit(desk.replay(videos, desk.settings(config, region, threads), as_json))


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
