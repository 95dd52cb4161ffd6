"""Ends the job when one rank fails. That rank would wait in MPI_Finalize, and the others for its messages."""

import sys
from contextlib import suppress
from types import TracebackType

from multigrain import _core
from multigrain.errors import MpiError


def end_job_on_uncaught_exception() -> None:
    report = sys.excepthook

    def report_and_end(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        report(kind, error, trace)
        if hasattr(sys, "ps1") or sys.flags.inspect:  # a prompt follows
            return
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()
        with suppress(MpiError):
            _core.end_job(1)

    sys.excepthook = report_and_end
