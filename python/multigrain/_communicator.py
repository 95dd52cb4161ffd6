from typing import Protocol


class Communicator(Protocol):
    """An mpi4py communicator, named so that types can be checked where mpi4py is not installed."""

    def py2f(self) -> int: ...
