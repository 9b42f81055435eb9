"""Commands that start the service or attach to it."""

from pathlib import Path
from typing import Annotated

import typer

from edge_app.cli.options import AsJson, ConfigFile, Hardware, Region, TrackOffset, Vehicle

commands = typer.Typer()
Endpoint = Annotated[str | None, typer.Argument(help="Where the service publishes.")]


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
    vehicle: Vehicle = None,
    track_offset: TrackOffset = None,
    hw: Hardware = None,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Record every frame and event in this folder.", readable=False)
    ] = None,
) -> None:
    """Run the service. A file plays at its own frame rate."""
    from edge_app.cli import live
    from edge_app.config import with_vehicle
    from edge_app.hardware.profiles import configure

    settings, _ = configure(config, region, hw)
    live.run(with_vehicle(settings, vehicle, track_offset), source, publish, loop, record)


@commands.command()
def listen(endpoint: Endpoint = None, as_json: AsJson = False) -> None:
    """Print a running service's events."""
    from edge_app.cli import live

    live.listen(endpoint, as_json)


@commands.command()
def view(
    endpoint: Endpoint = None,
    host: Annotated[str, typer.Option(help="Address to serve on; 0.0.0.0 lets a phone reach it.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8590,
) -> None:
    """Serve a web page that shows what a running service sees."""
    from edge_app.cli import live

    live.view(endpoint, host, port)
