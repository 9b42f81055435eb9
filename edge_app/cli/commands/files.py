"""Commands that work through files at a desk."""

from typing import Annotated

import typer

from edge_app.cli.options import AsJson, ConfigFile, Detector, Hardware, Region, Threads

commands = typer.Typer()


@commands.command()
def detect(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...")],
    config: ConfigFile = None,
    region: Region = None,
    threads: Threads = None,
    detector: Detector = None,
    as_json: AsJson = False,
) -> None:
    """Find and read the words and signs in pictures."""
    from edge_app.cli import desk
    from edge_app.config import load_config, with_detector

    settings = with_detector(load_config(config, region), detector)
    raise typer.Exit(desk.detect(images, desk.with_threads(settings, threads), as_json))


@commands.command()
def replay(
    videos: Annotated[list[str], typer.Argument(metavar="VIDEO...")],
    config: ConfigFile = None,
    region: Region = None,
    threads: Threads = None,
    hw: Hardware = None,
    detector: Detector = None,
    as_json: AsJson = False,
) -> None:
    """Play videos through the pipeline as fast as it goes, with the same output every time."""
    from edge_app.cli import desk
    from edge_app.config import with_detector
    from edge_app.hardware.profiles import configure_replay

    settings, timing = configure_replay(config, region, hw)
    raise typer.Exit(
        desk.replay(videos, desk.with_threads(with_detector(settings, detector), threads), timing, as_json)
    )
