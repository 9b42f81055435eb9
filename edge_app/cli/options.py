"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

ConfigFile = Annotated[Path | None, typer.Option("--config", help="TOML config file.", readable=False)]
Region = Annotated[str | None, typer.Option(help="ISO 3166-1 alpha-2 country; gives round signs their unit.")]
Vehicle = Annotated[
    Literal["car", "van", "truck", "bus"] | None,
    typer.Option(case_sensitive=False, help="Whose limit to give; a car's unless the config says otherwise."),
]
TrackOffset = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", min=-1e7, max=1e7, help="How far into NAME.gpx or NAME.nmea the video starts."),
]
Hardware = Annotated[
    str | None, typer.Option(metavar="NAME", help="A shipped hardware profile, or the path of your own.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines and nothing else.")]
Threads = Annotated[
    int | None, typer.Option(min=1, max=256, help="Most threads to use; 1 unless the config says more.")
]
Annotate = Annotated[
    str | None,
    typer.Option(metavar="OUT", help="Draw what was found: into this file, or for each input in this folder."),
]
From = Annotated[
    str | None, typer.Option("--from", metavar="T", help="Seconds into the drive, or a recording's local time: 14:05.")
]
To = Annotated[str | None, typer.Option("--to", metavar="T", help="Where to stop, given as --from is.")]
Detector = Annotated[
    Literal["roi", "swt", "threshold", "stroke"] | None,
    typer.Option(case_sensitive=False, help="roi is the default chain; the others are the papers' detectors."),
]
