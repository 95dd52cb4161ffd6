from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Literal, NamedTuple

from multigrain import _core
from multigrain._arguments import agreement, flag, whole_number
from multigrain._arrays import Array, borrow, stream_getter
from multigrain.errors import InputError
from multigrain.halo._field import CheckedField, Field, require_same_dtypes
from multigrain.halo._grid import Grid, Width


class Statistics(NamedTuple):
    """One rank's totals. Traffic is what it sent to other ranks."""

    wait_s: float
    staging_s: float
    intra_node_bytes: int
    inter_node_bytes: int
    messages: int


def _layout_of(array: _core.Array) -> tuple[str, list[int], list[int], str]:
    return array.dtype, array.shape, array.strides, "on a GPU" if array.on_gpu else "on the host"


class Exchange:
    """A plan that fills the halos of some arrays in place, with one message to each neighbour.

    Making, running and closing it are collective. It keeps the arrays alive. Each call orders its work on
    CuPy arrays on the stream that is current then. With `reverse`, it adds the halos into their owners.
    """

    def __init__(
        self,
        grid: Grid,
        fields: Field | Array | Sequence[Field | Array],
        *,
        width: Width = 1,
        corners: bool = True,
        variant: Literal["sync", "async", "persistent", "auto"] = "persistent",
        transport: Literal["staged", "direct", "ipc", "auto"] = "auto",
        reverse: bool = False,
    ) -> None:
        checked = []
        with agreement(grid._handle.agree, "halo exchange"):
            options = str(variant), str(transport), flag(corners, "corners"), flag(reverse, "reverse")
            for number, field in enumerate(fields if isinstance(fields, Sequence) else [fields]):
                try:
                    checked.append(CheckedField(grid, field, width))
                    if reverse and (dtype := checked[-1].array.dtype) in ("bool", "float16"):
                        raise InputError(
                            f"a reverse exchange cannot add values of {dtype}; use a wider dtype"
                        )
                except InputError as error:
                    raise InputError(f"field {number}: {error}") from None
        require_same_dtypes(grid, checked, "halo exchange")
        self._functions = [field.cell.functions for field in checked]
        self._layouts = [_layout_of(field.array) for field in checked]
        stream = stream_getter(*(field.array for field in checked))
        handles = [field.handle for field in checked]
        self._handle = _core.Exchange.make(grid._handle, handles, *options, stream)
        self.variant = self._handle.variant()
        self.transport = self._handle.transport()
        self.report = self._handle.report()

    def run(self) -> None:
        """Starts and finishes an exchange."""
        self._handle.run()

    def start(self) -> _core.Pending:
        """Until it has finished, do not touch the halos, or write the cells that neighbours need."""
        return self._handle.start()

    def rebind(self, field: int, array: Array) -> None:
        """Points a field, counted from 0, at another array of the same layout. Not collective."""
        field = whole_number(field, "the field's number", most=len(self._layouts) - 1)
        borrowed = borrow(array)
        if (layout := _layout_of(borrowed)) != self._layouts[field]:
            raise InputError(
                f"halo rebind: field {field} needs the dtype, shape, strides and device "
                f"{self._layouts[field]}, not {layout}"
            )
        self._handle.rebind(field, borrowed)

    def statistics(self) -> Statistics:
        """Since the plan was made."""
        return Statistics(*self._handle.statistics())

    def close(self) -> None:
        """Collective. Finishes an exchange that is under way, and lets go of the arrays."""
        self._handle.close()

    def __enter__(self) -> Exchange:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.close()
        else:  # the other ranks may never come
            self._handle.drop()

    def __del__(self) -> None:
        if hasattr(self, "_handle") and self._handle.needs_close():
            message = "an exchange between GPUs was not closed, so its memory stays in use"
            warnings.warn(message, ResourceWarning, stacklevel=2)
