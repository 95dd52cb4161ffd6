"""Solvers, halo exchange, random streams and an energy meter for MPI, OpenMP and CUDA."""

from multigrain import _core, _failure, halo, rng
from multigrain._meter import Meter
from multigrain.drivers import PlateResult, PriceResult, TransportResult, price, solve_plate, transport
from multigrain.errors import AccuracyError, DeviceError, Error, InputError, MpiError, RunWarning

__all__ = [
    "AccuracyError",
    "DeviceError",
    "Error",
    "InputError",
    "Meter",
    "MpiError",
    "PlateResult",
    "PriceResult",
    "RunWarning",
    "TransportResult",
    "halo",
    "price",
    "rng",
    "solve_plate",
    "transport",
]
__version__ = _core.version()

_failure.end_job_on_uncaught_exception()
_failure.end_daemon_calls_at_exit()
