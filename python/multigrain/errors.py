"""The package's exceptions, which are those of the C++ libraries."""

from typing import Any


class Error(RuntimeError):
    """A failure during a run, and the base of the others."""

    result: Any = None
    """What a driver had found when it failed, if it came so far."""


class InputError(Error, ValueError):
    """The request cannot be met as given. The message names the cause and the remedy."""


class AccuracyError(Error):
    """A driver could not reach the accuracy that was asked for, so its `result` cannot be trusted."""


class MpiError(Error):
    """An MPI call failed, or mpi4py uses another MPI library."""


class DeviceError(Error):
    """A CUDA call failed, or the build has no CUDA."""


class RunWarning(UserWarning):
    """What a driver's program would print as a warning."""
