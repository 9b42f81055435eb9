"""Commands that start the service or attach to it."""

from pathlib import Path
from typing import Annotated

import typer

from edge_app.cli.options import AsJson, ConfigFile, Hardware, Region

commands = typer.Typer()


@commands.command()
def demo() -> None:
    """Run the real service once through a bundled drive, printing signs as they are confirmed."""
    from edge_app.cli import live

    live.demo()


@commands.command()
def run(
    config: ConfigFile = None,
    source: Annotated[
        str | None, typer.Option(help="Video, recording, image folder, /dev/videoN, rtsp:// URL or GStreamer pipeline.")
    ] = None,
    publish: Annotated[str | None, typer.Option(metavar="ENDPOINT", help="ZeroMQ endpoint to publish on.")] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file again and again.")] = False,
    region: Region = None,
    hw: Hardware = None,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Record every frame and event in this folder.", readable=False)
    ] = None,
) -> None:
    """Run the service. A file plays at its own frame rate."""
    from edge_app.cli import live

    live.run(config, source, publish, loop, region, hw, record)


@commands.command()
def listen(
    endpoint: Annotated[str | None, typer.Argument(help="Where the service publishes.")] = None, as_json: AsJson = False
) -> None:
    """Print a running service's events."""
    from edge_app.cli import live

    live.listen(endpoint, as_json)
