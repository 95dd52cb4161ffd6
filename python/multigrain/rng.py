"""Random streams with the bits of the C++ library, for NumPy and CuPy arrays.

A stream is named by a seed and an index, never by a rank or thread. It is a plain value, which can be
copied and pickled. Give each thread its own.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from multigrain import _core
from multigrain._arguments import whole_number
from multigrain._arrays import Array, borrow, current_stream
from multigrain.errors import InputError

__all__ = ["Mrg32k3a", "Philox", "Sobol", "Stream"]

_Out = TypeVar("_Out", bound=Array)
_Size = int | Sequence[int]


def _in_c_order(array: _core.Array) -> bool:
    shape = array.shape
    return all(
        size == 1 or array.strides[axis] == math.prod(shape[axis + 1 :]) for axis, size in enumerate(shape)
    )


class Stream(ABC):
    """Each draw takes either the `size` of a new NumPy array, or an array `out` to fill in place, in C order.

    A CuPy array is filled on CuPy's current stream. `position` counts the words drawn, one for each value.
    """

    position: int

    @overload
    def words(self, size: _Size) -> NDArray[np.uint32]: ...
    @overload
    def words(self, *, out: _Out) -> _Out: ...
    def words(self, size: _Size | None = None, *, out: Any = None) -> Any:
        """32 random bits each."""
        return self._draw(_core.Variate.word, size, np.uint32 if out is None else None, out)

    @overload
    def uniform(self, size: _Size, dtype: DTypeLike | None = None) -> NDArray[np.floating[Any]]: ...
    @overload
    def uniform(self, *, out: _Out) -> _Out: ...
    def uniform(self, size: _Size | None = None, dtype: DTypeLike | None = None, *, out: Any = None) -> Any:
        """In (0, 1), as float64 or float32."""
        return self._draw(_core.Variate.uniform, size, dtype, out)

    @overload
    def normal(self, size: _Size, dtype: DTypeLike | None = None) -> NDArray[np.floating[Any]]: ...
    @overload
    def normal(self, *, out: _Out) -> _Out: ...
    def normal(self, size: _Size | None = None, dtype: DTypeLike | None = None, *, out: Any = None) -> Any:
        """Standard normals. But for Sobol they come in pairs, so an odd count takes one word more."""
        return self._draw(_core.Variate.normal, size, dtype, out)

    def discard(self, words: int) -> None:
        """Skips ahead, without drawing them."""
        self.position = self._position_after(whole_number(words, "the count of words", most=2**64))

    def _draw(self, variate: _core.Variate, size: _Size | None, dtype: DTypeLike | None, out: Any) -> Any:
        if (size is None) == (out is None) or (out is not None and dtype is not None):
            raise InputError("give either a size, with a dtype if you like, or the array out")
        if size is not None:
            out = np.empty(size, dtype)
        array = borrow(out)
        if all(array.shape) and not _in_c_order(array):
            raise InputError(
                "out must be contiguous, in C order; for one in Fortran order, pass its transpose"
            )
        end = self._position_after(self._words_for(variate, array.shape))
        self._fill(variate, array, current_stream(array))
        self.position = end
        return out

    def _position_after(self, words: int) -> int:
        if whole_number(self.position, "position", most=self._length()) + words > self._length():
            raise InputError(f"the stream ends after {self._length()} words; go on with another index")
        return int(self.position) + words

    def _words_for(self, variate: _core.Variate, shape: list[int]) -> int:
        count = math.prod(shape)
        return count + count % 2 if variate == _core.Variate.normal else count

    def _length(self) -> int:
        return 2**64 - 1

    @abstractmethod
    def _fill(self, variate: _core.Variate, array: _core.Array, stream: int) -> None: ...


@dataclass
class Philox(Stream):
    """Philox4x32-10. Its words are those of cuRAND's curand_init(seed, index, 0)."""

    seed: int = 0
    index: int = 0
    position: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        self.seed = whole_number(self.seed, "seed", most=2**64 - 1)
        self.index = whole_number(self.index, "index", most=2**64 - 1)

    def _fill(self, variate: _core.Variate, array: _core.Array, stream: int) -> None:
        _core.fill_philox(self.seed, self.index, self.position, variate, array, stream)


@dataclass
class Mrg32k3a(Stream):
    """L'Ecuyer's MRG32k3a. The seed counts his streams, and the index their substreams."""

    seed: int = 0
    index: int = 0
    position: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        self.seed = whole_number(self.seed, "seed", most=2**63 - 1)
        self.index = whole_number(self.index, "index", most=2**51 - 1)

    def _fill(self, variate: _core.Variate, array: _core.Array, stream: int) -> None:
        _core.fill_mrg32k3a(self.seed, self.index, self.position, variate, array, stream)


@dataclass
class Sobol(Stream):
    """One scramble of Sobol's points. An array's last axis holds the `dimensions` coordinates of a point."""

    dimensions: int
    seed: int = 0
    index: int = 0
    position: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        self.dimensions = whole_number(self.dimensions, "dimensions", 1, 2**32 - 1)
        self.seed = whole_number(self.seed, "seed", most=2**64 - 1)
        self.index = whole_number(self.index, "index", most=2**32 - 1)

    def _words_for(self, variate: _core.Variate, shape: list[int]) -> int:
        if self.dimensions > 1 and shape[-1:] != [self.dimensions]:
            raise InputError(f"these points need the shape (points, {self.dimensions}), not {tuple(shape)}")
        if self.position % self.dimensions:
            raise InputError(
                f"the position {self.position} lies within a point; to skip n points, "
                f"discard {self.dimensions} * n words"
            )
        return math.prod(shape)

    def _length(self) -> int:
        return self.dimensions << 32

    def _fill(self, variate: _core.Variate, array: _core.Array, stream: int) -> None:
        _core.fill_sobol(self.dimensions, self.seed, self.index, self.position, variate, array, stream)
