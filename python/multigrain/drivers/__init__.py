"""The programs mg-pricer, mg-jacobi and mg-multisplit, as functions."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from multigrain._communicator import Communicator
from multigrain.drivers import _keywords, _values
from multigrain.drivers._progress import Progress
from multigrain.drivers._run import Driver, run
from multigrain.drivers.results import PlateResult, PriceResult, Result, TransportResult

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["PlateResult", "PriceResult", "Result", "TransportResult", "price", "solve_plate", "transport"]

Input = str | os.PathLike[str] | Mapping[str, Any]
Gather = Literal["root", "all", "none"]

_PRICER = Driver("pricer", "price", "book", _values.BookValues, PriceResult)
_JACOBI = Driver("jacobi", "solve_plate", "plate", _values.PlateValues, PlateResult)
_MULTISPLIT = Driver("multisplit", "transport", "case", _values.CaseValues, TransportResult)


def price(
    book: Input,
    *,
    comm: Communicator | None = None,
    progress: Progress = True,
    **flags: Unpack[_keywords.PriceKeywords],
) -> PriceResult:
    """Prices a book of options by Monte Carlo, as mg-pricer does.

    `book` is the path of a JSON file, or a dictionary of that shape. All ranks of `comm` call this together,
    and each gets the whole result. `progress` may be False, or a function of the fraction done and a line of
    text.
    """
    return run(_PRICER, book, flags, comm=comm, progress=progress, gather="none")


def solve_plate(
    plate: Input | None = None,
    *,
    comm: Communicator | str | None = None,
    progress: Progress = True,
    gather: Gather = "root",
    **flags: Unpack[_keywords.PlateKeywords],
) -> PlateResult:
    """Finds the electric field on a plate with electrodes, dielectrics and charge, as mg-jacobi does.

    `plate` is the path of a TOML file, or a dictionary of that shape. All ranks of `comm` call this together.
    `gather` says which of them get the fields. `progress` may be False, or a function of the fraction done
    and a line of text.
    """
    return run(_JACOBI, plate, flags, comm=comm, progress=progress, gather=gather)


def transport(
    case: Input,
    *,
    comm: Communicator | str | None = None,
    progress: Progress = True,
    gather: Gather = "root",
    **flags: Unpack[_keywords.TransportKeywords],
) -> TransportResult:
    """Solves the advection, diffusion and reaction of species in three dimensions, as mg-multisplit does.

    `case` is the path of a TOML file, or a dictionary of that shape. All ranks of `comm` call this together.
    `gather` says which of them get the fields. `progress` may be False, or a function of the fraction done
    and a line of text.
    """
    return run(_MULTISPLIT, case, flags, comm=comm, progress=progress, gather=gather)


_keywords.document(price, _PRICER.program)
_keywords.document(solve_plate, _JACOBI.program)
_keywords.document(transport, _MULTISPLIT.program)
