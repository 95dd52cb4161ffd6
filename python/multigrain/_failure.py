"""Ends the job when one rank fails. That rank would wait in MPI_Finalize, and the others for its messages."""

import atexit
import sys
from contextlib import suppress
from types import TracebackType

from multigrain import _core
from multigrain.errors import MpiError

_CALLS_END_WITHIN_S = 10.0


def end_job_on_uncaught_exception() -> None:
    report = sys.excepthook

    def report_and_end(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        report(kind, error, trace)
        if hasattr(sys, "ps1") or sys.flags.inspect:  # a prompt follows
            return
        _end_job()

    sys.excepthook = report_and_end


def end_daemon_calls_at_exit() -> None:
    """A daemon thread must be out of the extension before the interpreter and MPI end."""

    def end_calls() -> None:
        if not _core.end_calls(_CALLS_END_WITHIN_S):
            print(
                "multigrain: a daemon thread's call has not ended at exit; join the thread", file=sys.stderr
            )
            _end_job()

    atexit.register(end_calls)


def _end_job() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()
    with suppress(MpiError):
        _core.end_job(1)
