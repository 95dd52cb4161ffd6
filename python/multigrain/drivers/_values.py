"""A user's dictionary in the few types that the extension reads. Arrays stay where they are."""

import datetime
import numbers
import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multigrain import _core
from multigrain.errors import InputError

_DEEPEST = 64
_PLAIN = frozenset({str, float, int, bool, type(None)})
_SECOND = np.timedelta64(1, "s")
_YEAR_DAYS = 365

# The keys whose values are lists of tables, and so may be a DataFrame with a row for each.
_LISTS_OF_TABLES = frozenset(
    {"trades", "assets", "electrode", "dielectric", "charge", "probe", "species", "reaction", "load"}
)


class _Refusal(Exception):
    """It gathers its place on its way out."""

    place = ""


def _is(value: Any, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))


def _member(table: Any, key: str) -> Any:
    """Keys match in any letter case, as in a file."""
    members = table.items() if isinstance(table, Mapping) else ()
    return next((value for name, value in members if str(name).lower() == key), None)


def _is_numbered(index: Any) -> bool:
    """As pandas labels what has no labels."""
    return bool(index.dtype.kind == "i" and index.name is None and np.array_equal(index, range(len(index))))


def _without_index(series: Any) -> Any:
    """Unlike an array, the result keeps a time zone."""
    return sys.modules["pandas"].Index(series)


def _dates_in(value: Any) -> tuple[NDArray[Any], bool] | None:
    """The dates as datetime64, and whether they had a time zone. They are then in UTC."""
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        return np.array(value.astimezone(datetime.timezone.utc).replace(tzinfo=None), "datetime64[us]"), True
    if isinstance(value, datetime.date):
        return np.array(value if value == value else "NaT", "datetime64[us]"), False
    dtype = getattr(value, "dtype", None)
    if getattr(dtype, "kind", "") != "M":
        return None
    if getattr(dtype, "tz", None) is not None:
        return value.to_numpy("datetime64[ns]").astype("datetime64[us]"), True
    return np.asarray(value).astype("datetime64[us]"), False


def _seconds_in(value: Any) -> NDArray[Any] | None:
    """Of a duration, or of an array of them."""
    if isinstance(value, datetime.timedelta):
        return np.array(value.total_seconds())
    if getattr(getattr(value, "dtype", None), "kind", "") == "m":
        return np.asarray(np.asarray(value) / _SECOND)
    return None


def _has_masked_values(array: Any) -> bool:
    return isinstance(array, np.ma.MaskedArray) and bool(np.any(array.mask))


def _view(array: Any) -> "_core.InputArray":
    """Only masked arrays, and types other than float64, float32, uint8 and bool, are copied."""
    array = np.where(array.mask, np.nan, array.data) if _has_masked_values(array) else np.asarray(array)
    if array.dtype == bool:
        array = array.view(np.uint8)
    elif array.dtype not in (np.float64, np.float32, np.uint8) or not array.flags.aligned:
        array = array.astype(np.float64)
    return _core.InputArray(array)


class Values:
    """What all inputs have in common. `key` is always the nearest one above a value, in lower case."""

    def __init__(self, name: str) -> None:
        self._name = name

    def of(self, root: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return self._table(root, 0)
        except _Refusal as refusal:
            place = refusal.place.removeprefix(".")[:200]
            raise InputError(": ".join(filter(None, [self._name, place, str(refusal)]))) from None

    def _value(self, value: Any, key: str, depth: int) -> Any:
        if type(value) in _PLAIN:
            return value
        if depth > _DEEPEST:
            raise _Refusal(f"it is nested over {_DEEPEST} deep, or holds itself")
        if isinstance(value, Mapping):
            return self._table(value, depth + 1)
        if isinstance(value, list | tuple | range):
            return self._list(value, key, depth + 1)
        if _is(value, "pandas", "DataFrame"):
            return self._value(self._frame(value, key), key, depth + 1)
        if _is(value, "pandas", "Series"):
            named = value.index.inferred_type == "string"
            return self._value(value.to_dict() if named else self._series(value, key), key, depth + 1)
        if _is(value, "xarray", "DataArray") and value.ndim > 0:
            return self._value(self._labelled(value, key), key, depth + 1)
        if dates := _dates_in(value):
            return self._dates(*dates, key)
        if (seconds := _seconds_in(value)) is not None:
            return self._duration(seconds)
        return self._other(value, key, depth)

    def _table(self, table: Mapping[str, Any], depth: int) -> dict[str, Any]:
        plain = {}
        for key, value in table.items():
            if not isinstance(key, str):
                raise _Refusal(f"a key must be text, not {key!r}")
            try:
                plain[key] = value if type(value) in _PLAIN else self._value(value, key.lower(), depth)
            except _Refusal as refusal:
                refusal.place = f".{key}{refusal.place}"
                raise
        return plain

    def _list(self, values: Any, key: str, depth: int) -> list[Any]:
        plain = []
        try:
            for value in values:
                plain.append(value if type(value) in _PLAIN else self._value(value, key, depth))
        except _Refusal as refusal:
            refusal.place = f"[{len(plain)}]{refusal.place}"
            raise
        return plain

    def _other(self, value: Any, key: str, depth: int) -> Any:
        if isinstance(value, _core.InputArray):
            return value
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, str):
            return str.__str__(value)
        if hasattr(value, "__cuda_array_interface__"):
            raise _Refusal("this array is on a GPU; pass a copy on the host, as its get() makes")
        if hasattr(value, "__array__"):
            array = np.asanyarray(value)
            if array.dtype.kind in "fiub" and (array.ndim > 0 or _has_masked_values(array)):
                return _view(array)
            if array.dtype.kind in "fiubU" or (array.dtype.kind in "OT" and array.ndim > 0):
                return self._value(
                    float(array) if array.dtype.kind == "f" else array.tolist(), key, depth + 1
                )
            raise _Refusal(f"expected real numbers, text or dates, not values of type {array.dtype}")
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Number) and not isinstance(value, complex):
            return float(value)  # type: ignore[arg-type]
        raise _Refusal(
            f"expected a number, text, a list, an array or a dictionary, not {type(value).__name__}"
        )

    def _frame(self, frame: Any, key: str) -> Any:
        if key not in _LISTS_OF_TABLES:
            return frame.to_numpy()
        if frame.index.name is not None:
            frame = frame.reset_index()
        rows = zip(frame.to_dict("records"), frame.notna().to_numpy(), strict=True)
        return [
            {name: row[name] for name, given in zip(row, filled, strict=True) if given}
            for row, filled in rows
        ]

    def _series(self, series: Any, key: str) -> Any:
        return _without_index(series)

    def _labelled(self, array: Any, key: str) -> Any:
        return array.values

    def _dates(self, dates: NDArray[Any], is_utc: bool, key: str) -> Any:
        array = _view(np.asarray((dates - np.datetime64(0, "us")) / _SECOND))
        array.zone = "UTC" if is_utc else ""
        return array

    def _duration(self, seconds: NDArray[Any]) -> Any:
        raise _Refusal("expected a number in the input's own unit of time, not a duration")


class BookValues(Values):
    """A book counts its times in years from today. Dates need the key `today`, which a file lacks."""

    _CURVES = frozenset({"rate", "dividend_yield", "dividends", "vol", "foreign_rate", "fx_vol"})

    _today: tuple[NDArray[Any], bool] | None = None
    _assets: Any = None

    def of(self, root: Mapping[str, Any]) -> dict[str, Any]:
        if (today := _member(root, "today")) is not None:
            try:
                self._today = _dates_in(
                    datetime.date.fromisoformat(today) if isinstance(today, str) else today
                )
            except ValueError:
                self._today = None
            if self._today is None or self._today[0].ndim > 0 or np.isnat(self._today[0]):
                raise InputError(f"{self._name}: today: expected a date such as 2027-01-04, not {today!r}")
        self._assets = _member(_member(root, "market"), "assets")
        return super().of({key: value for key, value in root.items() if str(key).lower() != "today"})

    def _dates(self, dates: NDArray[Any], is_utc: bool, key: str) -> Any:
        if key == "today":  # of a file of quotes
            return str(dates.astype("datetime64[D]"))
        if self._today is None:
            raise _Refusal("a date needs the day of pricing; give it as the book's key 'today'")
        if is_utc != self._today[1]:
            raise _Refusal("give this date and the book's 'today' both a time zone, or neither")
        return self._duration(np.asarray((dates - self._today[0]) / _SECOND))

    def _duration(self, seconds: NDArray[Any]) -> Any:
        years = seconds / 86400 / _YEAR_DAYS
        return _view(years) if years.ndim > 0 else float(years)

    def _series(self, series: Any, key: str) -> Any:
        return list(series.items()) if key in self._CURVES else super()._series(series, key)

    def _labelled(self, array: Any, key: str) -> Any:
        return array.to_pandas() if array.ndim <= 2 else array.values

    def _frame(self, frame: Any, key: str) -> Any:
        if key == "implied_vol":
            if str(frame.index.name).lower().startswith("strike"):
                frame = frame.T
            return {"expiries": frame.index, "strikes": frame.columns, "values": frame.to_numpy()}
        if key == "correlation" and not all(map(_is_numbered, frame.axes)):
            return self._in_order_of_assets(frame)
        return super()._frame(frame, key)

    def _in_order_of_assets(self, matrix: Any) -> Any:
        assets = (
            super()._frame(self._assets, "assets")
            if _is(self._assets, "pandas", "DataFrame")
            else self._assets
        )
        names = [_member(asset, "name") for asset in assets or []]
        if len(matrix.index) == len(matrix.columns):
            labels = matrix.index if _is_numbered(matrix.columns) else matrix.columns
            for axis in 0, 1:
                matrix = matrix.set_axis(labels, axis=axis) if _is_numbered(matrix.axes[axis]) else matrix
        for name in names:
            if name not in matrix.index or name not in matrix.columns:
                raise _Refusal(f"it has no row and column for the asset {name!r}")
        return matrix.loc[names, names].to_numpy()


class PlateValues(Values):
    def _labelled(self, array: Any, key: str) -> Any:
        if set(array.dims) == {"x", "y"}:
            array = array.transpose("y", "x").sortby([axis for axis in "yx" if axis in array.coords])
        return array.values


class CaseValues(Values):
    def _table(self, table: Mapping[str, Any], depth: int) -> dict[str, Any]:
        for key, value in table.items():
            is_column = str(key).lower() in ("values", "points") and _is(value, "pandas", "Series")
            if is_column and value.index.inferred_type != "string":
                others = {name: other for name, other in table.items() if name != key}
                has_places = any(_member(table, axis) is not None for axis in ("time", "x", "y", "z"))
                columns = (
                    {"values": value.to_numpy(float, na_value=np.nan)}
                    if has_places
                    else self._over_time(value)
                )
                return self._table(columns | others, depth)
        if _member(table, "values") is not None:
            table = {
                key: _without_index(value)
                if str(key).lower() in ("time", "x", "y", "z") and _is(value, "pandas", "Series")
                else value
                for key, value in table.items()
            }
            if (seconds := _seconds_in(_member(table, "time"))) is not None:
                table = {**table, "time": seconds, "time_units": "seconds"}
        return super()._table(table, depth)

    def _over_time(self, series: Any) -> dict[str, Any]:
        return {"time": series.index, "values": series.to_numpy(float, na_value=np.nan)}

    def _series(self, series: Any, key: str) -> Any:
        is_list = key in ("times", "probe_times", "switches", "at", "size") or _is_numbered(series.index)
        return super()._series(series, key) if is_list else self._over_time(series)

    def _frame(self, frame: Any, key: str) -> Any:
        is_series = len(frame.columns) == 1 and key not in _LISTS_OF_TABLES and not _is_numbered(frame.index)
        return frame.iloc[:, 0] if is_series else super()._frame(frame, key)

    def _labelled(self, array: Any, key: str) -> Any:
        if array.dtype.kind not in "fiub":
            return array.values
        field = self._variable(array.variable, "")
        # Dates become numbers with their units and calendar, as in a file.
        encode = sys.modules["xarray"].conventions.encode_cf_variable
        coordinates = {
            str(name): coordinate.variable if coordinate.dtype.kind in "fiu" else encode(coordinate.variable)
            for name, coordinate in array.coords.items()
            if coordinate.ndim > 0
        }
        field.coordinates = [
            self._variable(variable, name)
            for name, variable in coordinates.items()
            if variable.dtype.kind in "fiu"
        ]
        return field

    def _variable(self, variable: Any, name: str) -> "_core.InputArray":
        array = _view(variable.values)
        array.name = name
        array.dimensions = [str(dimension) for dimension in variable.dims]
        attributes = dict(variable.attrs)
        if np.size(attributes.get("valid_range", 0)) == 2:
            attributes["valid_min"], attributes["valid_max"] = attributes["valid_range"]
        if "_FillValue" in attributes:
            attributes.setdefault("missing_value", attributes.pop("_FillValue"))
        array.attributes = {
            key: value if isinstance(value, str) else repr(float(value))
            for key, value in attributes.items()
            if str(key).isidentifier() and key != "_FillValue" and isinstance(value, str | numbers.Real)
        }
        return array
