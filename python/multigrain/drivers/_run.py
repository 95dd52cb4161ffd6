"""Starts a driver's run, waits for it, and turns its end into a result or an exception."""

import atexit
import json
import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from multigrain import _core
from multigrain.drivers._fields import Fields
from multigrain.drivers._keywords import arguments_of
from multigrain.drivers._progress import Display, Progress, display_for
from multigrain.drivers._values import Values
from multigrain.drivers.results import Result
from multigrain.errors import AccuracyError, Error, InputError, RunWarning

R = TypeVar("R", bound=Result)

_POLL_S = 0.05
_YEAR_S = 3e7
_INTERRUPTED = "a rank was interrupted before the run began"

# NetCDF and UDUNITS serve one thread at a time, and each run takes all of its rank's cores.
_turn = threading.RLock()
_is_running = False
_is_cut_off = False  # by a fork, from the thread of a run
_exiting_thread: int | None = None


@dataclass(frozen=True)
class Driver(Generic[R]):
    program: str  # without "mg-"
    function: str
    argument: str  # names a dictionary in messages
    values: type[Values]
    result: type[R]


def run(
    driver: Driver[R], source: Any, keywords: Mapping[str, Any], *, comm: Any, progress: Progress, gather: str
) -> R:
    if not hasattr(_core, "DriverRun"):
        raise Error(
            f"{driver.function}() is not in this build of multigrain; build it with MULTIGRAIN_APPS=ON"
        )
    display = display_for(False if keywords.get("quiet") is True else progress)
    job = _core.DriverRun(driver.program)  # notes the working folder, before any wait
    with _own_turn():
        # What goes wrong on one rank alone must still reach the others.
        cause: BaseException | None = None
        stop: BaseException | None = None
        try:
            if isinstance(comm, str) and driver.program != "pricer":
                word, comm = comm, None
                if keywords.get("variant") is not None:
                    raise InputError("comm: give the variant of the exchange here or as variant=, not both")
                keywords = {**keywords, "variant": word}
            _prepare(job, driver, source, keywords, gather)
        except KeyboardInterrupt as error:
            stop = error
            job.refuse(_INTERRUPTED.encode())
        except Exception as error:
            cause = None if isinstance(error, InputError) else error
            reason = str(error) if cause is None else f"{driver.argument}: {type(error).__name__}: {error}"
            job.refuse(reason.encode(errors="replace"))
        try:
            job.start(comm)
            stop = _wait(job, display, stop)
        finally:
            # Ctrl-C may come between the two. A traceback would then keep the run alive.
            job.interrupt()
            job.wait(_YEAR_S)
        try:
            return _conclude(job, driver, display, stop)
        except InputError as error:
            raise error from cause


@contextmanager
def _own_turn() -> Iterator[None]:
    global _is_running
    if _is_cut_off:
        raise Error(
            "this process was forked in the middle of a run, so it cannot start one; fork before the run, or "
            "use multiprocessing's start method 'spawn'"
        )
    _heed_exit()
    with _turn:
        if _is_running:
            raise Error("a run cannot start from within another one's progress function or signal handler")
        _is_running = True
        try:
            yield
        finally:
            _is_running = False


def _end_runs() -> None:
    """Stops a daemon thread's run, and lets no other thread start one. It would outlive MPI and Python."""
    global _exiting_thread
    _exiting_thread = threading.get_ident()
    _turn.acquire()


def _heed_exit() -> None:
    if _exiting_thread not in (None, threading.get_ident()):
        raise SystemExit  # which ends a thread in silence


def _note_fork() -> None:
    global _is_cut_off, _turn
    _is_cut_off, _turn = _is_running, threading.RLock()


atexit.register(_end_runs)
os.register_at_fork(after_in_child=_note_fork)


def _prepare(
    job: "_core.DriverRun", driver: Driver[R], source: Any, keywords: Mapping[str, Any], gather: str
) -> None:
    for argument in arguments_of(keywords, driver.program, driver.function):
        job.add_argument(argument)
    if gather not in ("root", "all", "none"):
        raise InputError(f"gather: expected 'root', 'all' or 'none', not {gather!r}")
    job.set_gather(gather)
    if isinstance(source, Mapping):
        job.set_values(driver.values(driver.argument).of(source), driver.argument)
    elif isinstance(source, str | bytes | os.PathLike):
        if not (path := os.fsencode(source)) or b"\0" in path:
            raise InputError(f"{driver.argument}: expected the name of a file, not {source!r}")
        job.set_path(path)
    elif source is not None or driver.program != "jacobi":
        raise InputError(f"{driver.argument}: expected a path or a dictionary, not {type(source).__name__}")


def _wait(job: "_core.DriverRun", display: Display, stop: BaseException | None) -> BaseException | None:
    """Returns the first exception of a signal handler, a progress function or a warning. It stops the run."""
    while True:
        try:
            while stop is not None and not job.wait(_POLL_S):
                job.interrupt()
            while stop is None:
                has_ended = job.wait(_POLL_S)
                for text in job.take_warnings():
                    display.clear()
                    warnings.warn(text, RunWarning, stacklevel=4)
                if latest := job.take_progress():
                    display.show(*latest)
                if has_ended:
                    break
                _heed_exit()
            break
        except BaseException as error:
            stop = error if stop is None else stop
            job.interrupt()
    display.clear()
    return stop


def _conclude(job: "_core.DriverRun", driver: Driver[R], display: Display, stop: BaseException | None) -> R:
    result, failure, checkpoint = None, "", ""
    if texts := job.texts():
        record, summary, failure, checkpoint = texts
        result = driver.result(json.loads(record), summary, Fields.of(job.take_fields()), checkpoint or None)
    try:
        if job.finish() and stop is None:
            stop = KeyboardInterrupt()
    except Error as error:
        error.result = result
        if stop is None and str(error) != _INTERRUPTED:
            raise
        stop = KeyboardInterrupt() if stop is None else stop
        stop.__context__ = error
    if isinstance(stop, KeyboardInterrupt):
        stop.result = result  # type: ignore[attr-defined]
        if checkpoint and not stop.args:
            stop.args = (f"go on with restart={checkpoint!r}",)
    if stop is not None:
        raise stop
    assert result is not None
    if result.ending == "not converged":
        untrusted = AccuracyError(failure or "not converged")
        untrusted.result = result
        raise untrusted
    if result.ending == "finished":
        display.complete()
    return result
