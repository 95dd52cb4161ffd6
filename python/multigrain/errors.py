"""The package's exceptions, which are those of the C++ libraries."""


class Error(RuntimeError):
    """A failure during a run, and the base of the others."""


class InputError(Error, ValueError):
    """The request cannot be met as given. The message names the cause and the remedy."""


class MpiError(Error):
    """An MPI call failed, or mpi4py uses another MPI library."""


class DeviceError(Error):
    """A CUDA call failed, or the build has no CUDA."""
