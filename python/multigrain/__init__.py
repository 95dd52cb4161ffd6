"""Solvers, halo exchange, random streams and an energy meter for MPI, OpenMP and CUDA."""

from multigrain import _core, _failure
from multigrain.errors import DeviceError, Error, InputError, MpiError

__all__ = [
    "DeviceError",
    "Error",
    "InputError",
    "MpiError",
]
__version__ = _core.version()

_failure.end_job_on_uncaught_exception()
