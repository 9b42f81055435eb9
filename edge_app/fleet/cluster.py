"""Shares drives among the workers of a Dask cluster. Only paths and settings travel: the files must be shared."""

from __future__ import annotations

import importlib
import logging
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from edge_app.camera_address import is_live
from edge_app.errors import SignTrackError
from edge_app.fleet.job import Job, Outcome, work

_CONNECT_TIMEOUT_S = 10


def _from_anywhere(job: Job) -> Job:
    """A worker has its own current folder."""
    camera = job.config.camera
    source = camera.source if is_live(camera.source) else str(Path(camera.source).absolute())
    return job._replace(config=replace(job.config, camera=replace(camera, source=source)))


def on_cluster(jobs: Sequence[Job], address: str) -> Generator[tuple[int, Outcome], None, None]:
    """Each job's index and outcome, as they finish. Dask gives a dead worker's drives to the others."""
    try:
        dask: Any = importlib.import_module("distributed")
    except ImportError as error:
        raise SignTrackError("--cluster needs Dask: pip install 'signtrack[fleet]'") from error
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its faults are reported here, in a line
    try:
        dask.comm.get_address_host_port(address)  # a client that fails on this takes long to close
        client = dask.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SignTrackError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        futures = {client.submit(work, _from_anywhere(job), pure=False, priority=-i): i for i, job in enumerate(jobs)}
        for future in dask.as_completed(futures, loop=client.loop):
            index = futures.pop(future)  # Dask would redo a result that is still held when its worker dies
            try:
                outcome = future.result()
            except CancelledError as error:
                raise SignTrackError(f"lost the Dask scheduler at {address}; go on with --resume") from error
            except Exception as error:  # noqa: BLE001 - whatever went wrong on one worker, the other drives go on
                outcome = Outcome(error=f"{jobs[index].config.camera.source}: {type(error).__name__}: {error}")
            yield index, outcome
