"""The `signtrack` command."""

import os
import signal
import sys
from typing import Annotated

import typer

from edge_app.assets import version
from edge_app.cli.commands import checks, complaints, files, service
from edge_app.errors import SignTrackError

app = typer.Typer(
    help="Finds, follows and reads the signs ahead.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for group in (service, files, complaints, checks):
    app.add_typer(group.commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"signtrack {version()}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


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
