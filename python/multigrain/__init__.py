"""Solvers, halo exchange, random streams and an energy meter for MPI, OpenMP and CUDA."""

from multigrain import _core, _failure, halo, rng
from multigrain._meter import Meter
from multigrain.errors import DeviceError, Error, InputError, MpiError

__all__ = [
    "DeviceError",
    "Error",
    "InputError",
    "Meter",
    "MpiError",
    "halo",
    "rng",
]
__version__ = _core.version()

_failure.end_job_on_uncaught_exception()
