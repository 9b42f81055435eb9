"""Shares drives among this machine's cores."""

from __future__ import annotations

import itertools
import multiprocessing
import os
import signal
import sys
from collections.abc import Generator, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from edge_app.fleet.job import Job, Outcome, work
from edge_app.runtime.instance import die_with
from edge_app.runtime.supervisor import compile_kernels


def _serve(job: Job, answer: Connection, parent_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and stops each worker once
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    die_with(parent_pid, signal.SIGKILL)
    answer.send(work(job))


def in_processes(jobs: Sequence[Job], count: int) -> Generator[tuple[int, Outcome], None, None]:
    """Each job's index and outcome, as they finish.

    A drive gets a process of its own, because in a pool one decoder's crash fails every drive.
    """
    compile_kernels()  # once, before the forks
    forking, waiting = multiprocessing.get_context("fork"), enumerate(jobs)
    running: dict[Connection, tuple[int, BaseProcess]] = {}
    try:
        while True:
            for index, job in itertools.islice(waiting, count - len(running)):
                reply, answer = forking.Pipe(duplex=False)
                with answer:
                    worker = forking.Process(target=_serve, args=(job, answer, os.getpid()))
                    worker.start()
                running[reply] = index, worker
            if not running:
                return
            ready = wait(list(running))
            reply = next(reply for reply in running if reply in ready)
            index, process = running.pop(reply)
            with reply:
                try:
                    outcome = reply.recv()
                except EOFError:
                    outcome = None
            process.join()
            died = f"{jobs[index].config.camera.source}: its process died with status {process.exitcode}"
            yield index, outcome or Outcome(error=died)
    finally:
        for _, process in running.values():
            process.terminate()
            process.join()
