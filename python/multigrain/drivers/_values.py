"""A user's dictionary in the few types that the extension reads. Arrays stay where they are."""

import datetime
import math
import numbers
import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multigrain import _core
from multigrain._arguments import reason_for
from multigrain.errors import InputError

_DEEPEST = 64
_PLAIN = frozenset({str, float, int, bool, type(None)})
_SECOND = np.timedelta64(1, "s")
_YEAR_DAYS = 365
_AXES = ("time", "x", "y", "z")
_REAL_CALENDARS = ("standard", "gregorian", "proleptic_gregorian", "julian")
_EIGENVALUE_TOLERANCE = 5e-9  # well within what the pricer itself takes for rounding
_MOST_SHRINKAGE = 1e-4  # a greater change is for repair_correlation, which warns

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


def _numbers_in(series: Any) -> Any:
    """pandas itself would make floats of dates, durations and complex numbers."""
    if series.dtype.kind in "cMm":
        raise _Refusal(f"expected a Series of real numbers, not of {series.dtype}")
    return series.to_numpy(float, na_value=np.nan)


def _rows_of(frame: Any) -> Any:
    """A DataFrame as an array, unless that would drop labels which say where its values lie."""
    places = [name for axis in _AXES for name in frame.columns if str(name).lower() == axis]
    has_headings = frame.columns.inferred_type == "string"
    if not places and not (_is_numbered(frame.index) and (has_headings or _is_numbered(frame.columns))):
        raise _Refusal(
            "the DataFrame's labels would be ignored here; pass one of its columns, a DataArray with named "
            "dimensions, or its to_numpy() if the order alone counts"
        )
    return frame[places + [name for name in frame.columns if name not in places]].to_numpy()


def _with_nat(times: Any) -> NDArray[Any]:
    """Dates or durations as an array, with NaT for those that are masked."""
    array = np.asarray(times)
    return np.where(times.mask, np.array("NaT", array.dtype), array) if _has_masked_values(times) else array


def _date_of(date: Any) -> NDArray[Any]:
    """A date of cftime. It keeps its year, month and day, as one in a file does."""
    if date.calendar not in _REAL_CALENDARS:
        raise _Refusal(
            f"dates of the calendar {date.calendar!r} are not those of the real world; convert them, as "
            "xarray's convert_calendar('standard') does, or give the times as numbers"
        )
    return np.array(date.isoformat(), "datetime64[us]")


def _dates_in(value: Any) -> tuple[NDArray[Any], bool] | None:
    """The dates as datetime64, and whether they had a time zone. They are then in UTC."""
    if _is(value, "cftime", "datetime"):
        return _date_of(value), False
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        return np.array(value.astimezone(datetime.timezone.utc).replace(tzinfo=None), "datetime64[us]"), True
    if isinstance(value, datetime.date):
        return np.array(value if value == value else "NaT", "datetime64[us]"), False
    dtype = getattr(value, "dtype", None)
    if getattr(dtype, "kind", "") != "M":
        return None
    if getattr(dtype, "tz", None) is not None:
        return value.to_numpy("datetime64[ns]").astype("datetime64[us]"), True
    return _with_nat(value).astype("datetime64[us]"), False


def _seconds_in(value: Any) -> NDArray[Any] | None:
    """Of a duration, or of an array of them."""
    if isinstance(value, datetime.timedelta):
        return np.array(value.total_seconds())
    if getattr(getattr(value, "dtype", None), "kind", "") == "m":
        return np.asarray(_with_nat(value) / _SECOND)
    return None


def _has_masked_values(array: Any) -> bool:
    return isinstance(array, np.ma.MaskedArray) and bool(np.any(array.mask))


def _readable(array: Any) -> Any:
    """Only masked arrays, and types other than float64, float32, uint8 and bool, are copied."""
    array = np.where(array.mask, np.nan, array.data) if _has_masked_values(array) else np.asarray(array)
    if array.dtype == bool:
        array = array.view(np.uint8)
    elif array.dtype not in (np.float64, np.float32, np.uint8) or not array.flags.aligned:
        array = array.astype(np.float64)
    return array


def _view(array: Any) -> "_core.InputArray":
    """Refuses an infinite value, which the reader of fields would take for a gap."""
    array = _readable(array)
    # Unlike isinf(), these make no array of that size.
    if any(np.isinf(extreme.reduce(array, axis=None, initial=0)) for extreme in (np.fmin, np.fmax)):
        index = np.unravel_index(np.isinf(array).argmax(), array.shape)
        refusal = _Refusal(f"expected a finite number, not {array[index]}; only NaN or a mask marks a gap")
        refusal.place = "".join(f"[{n}]" for n in index)
        raise refusal
    return _core.InputArray(array)


def _without_rounding(correlation: NDArray[Any]) -> NDArray[Any]:
    """A matrix of few digits as float64, less the flaws that its own rounding explains. Others remain."""
    epsilon = float(np.finfo(correlation.dtype).eps)
    given = correlation.astype(np.float64)
    if not np.isfinite(given).all():
        return given
    matrix = np.clip((given + given.T) / 2, -1, 1)
    np.fill_diagonal(matrix, 1)
    matrix = np.where(abs(matrix - given) <= 4 * epsilon, matrix, given)
    # Rounding moves a singular matrix's eigenvalues by up to n epsilon. The shrinkage that undoes this is a
    # power of two, so that it does not depend on the last bits of each rank's LAPACK.
    deficit = -np.linalg.eigvalsh(matrix)[0]
    if not _EIGENVALUE_TOLERANCE < deficit <= min(len(matrix) * epsilon, _MOST_SHRINKAGE):
        return matrix
    shrinkage = 2.0 ** math.ceil(math.log2(deficit))
    return np.asarray((1 - shrinkage) * matrix + shrinkage * np.eye(len(matrix)))


class Values:
    """What all inputs have in common. `key` is always the nearest one above a value, in lower case."""

    def __init__(self, name: str) -> None:
        self._name = name

    def of(self, root: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return self._table(root, 0)
        except _Refusal as refusal:
            place = refusal.place.removeprefix(".")[:200]
            raise InputError(
                ": ".join(filter(None, [self._name, place, str(refusal)]))
            ) from refusal.__cause__

    def _value(self, value: Any, key: str, depth: int) -> Any:
        try:
            return value if type(value) in _PLAIN else self._converted(value, key, depth)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise _Refusal(reason_for(error)) from error

    def _converted(self, value: Any, key: str, depth: int) -> Any:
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
            return self._duration(seconds, key)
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
                return self._numbers(array, key)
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

    def _numbers(self, array: Any, key: str) -> Any:
        return _view(array)

    def _frame(self, frame: Any, key: str) -> Any:
        if key not in _LISTS_OF_TABLES:
            return frame.to_numpy() if key == "values" else _rows_of(frame)
        if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(levels)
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

    def _duration(self, seconds: NDArray[Any], key: str) -> Any:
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
            except (ValueError, _Refusal):
                self._today = None
            if self._today is None or self._today[0].ndim > 0 or np.isnat(self._today[0]):
                raise InputError(f"{self._name}: today: expected a date such as 2027-01-04, not {today!r}")
        self._assets = _member(_member(root, "market"), "assets")
        return super().of({key: value for key, value in root.items() if str(key).lower() != "today"})

    def _numbers(self, array: Any, key: str) -> Any:
        is_matrix = key == "correlation" and array.ndim == 2 and array.shape[0] == array.shape[1] > 0
        if is_matrix and array.dtype.kind == "f" and array.itemsize < 8 and not _has_masked_values(array):
            array = _without_rounding(np.asarray(array))
        return _view(array)

    def _dates(self, dates: NDArray[Any], is_utc: bool, key: str) -> Any:
        if key == "today":  # of a file of quotes
            return str(dates.astype("datetime64[D]"))
        if self._today is None:
            raise _Refusal("a date needs the day of pricing; give it as the book's key 'today'")
        if is_utc != self._today[1]:
            raise _Refusal("give this date and the book's 'today' both a time zone, or neither")
        return self._duration(np.asarray((dates - self._today[0]) / _SECOND), key)

    def _duration(self, seconds: NDArray[Any], key: str) -> Any:
        if key in ("strike", "strikes"):
            raise _Refusal("expected a price, not a date or a duration")
        years = seconds / 86400 / _YEAR_DAYS
        return _view(years) if years.ndim > 0 else float(years)

    def _series(self, series: Any, key: str) -> Any:
        if key not in self._CURVES:
            return super()._series(series, key)
        if _is_numbered(series.index):
            raise _Refusal(
                "its index only numbers the rows; index it by time, or name the index if 0, 1, ... are years"
            )
        return list(series.items())

    def _labelled(self, array: Any, key: str) -> Any:
        return array.to_pandas() if array.ndim <= 2 else array.values

    def _frame(self, frame: Any, key: str) -> Any:
        if key == "implied_vol":
            if (
                str(frame.index.name).lower().startswith("strike")
                or str(frame.columns.name).lower().startswith("expir")
                or frame.columns.inferred_type.startswith(("date", "timedelta"))
            ):
                frame = frame.T
            return {"expiries": frame.index, "strikes": frame.columns, "values": frame.to_numpy()}
        if key == "correlation" and not all(map(_is_numbered, frame.axes)):
            return self._in_order_of_assets(frame)
        if key in self._CURVES and len(frame.columns) == 1:
            return frame.iloc[:, 0]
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
        if key != "image":
            return array.values
        axes = sorted(array.dims, key=lambda name: str(name).lower(), reverse=True)
        if [str(name).lower() for name in axes] == ["y", "x"]:
            array = array.transpose(*axes).sortby([axis for axis in axes if axis in array.coords])
        elif array.indexes:
            raise _Refusal(f"expected the dimensions y and x, not {array.dims}; rename them")
        return array.values


class CaseValues(Values):
    # Only the reader of fields heeds these attributes.
    _ENCODING = frozenset(
        {"scale_factor", "add_offset", "_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"}
    )

    _is_at_point = False  # within a table that has the key `at`, where no field can serve

    def _table(self, table: Mapping[str, Any], depth: int) -> dict[str, Any]:
        was_at_point = self._is_at_point
        self._is_at_point |= _member(table, "at") is not None
        plain = super()._table(self._unlabelled(table), depth)
        self._is_at_point = was_at_point
        return plain

    def _unlabelled(self, table: Mapping[str, Any]) -> Mapping[str, Any]:
        for key, value in table.items():
            if str(key).lower() in ("values", "points") and (columns := self._columns(value, table)):
                table = columns | {name: other for name, other in table.items() if name != key}
                break
        if _member(table, "values") is not None:
            table = {
                key: _without_index(value)
                if str(key).lower() in _AXES and _is(value, "pandas", "Series")
                else value
                for key, value in table.items()
            }
            if (seconds := _seconds_in(_member(table, "time"))) is not None:
                table = {**table, "time": seconds, "time_units": "seconds"}
        return table

    def _columns(self, value: Any, table: Mapping[str, Any]) -> dict[str, Any] | None:
        """The keys that stand for a labelled value of `table`. Its own places overrule the labels."""
        has_places = any(_member(table, axis) is not None for axis in _AXES)
        if _is(value, "pandas", "DataFrame") and not has_places:
            value = self._frame(value, "")
        if _is(value, "pandas", "Series") and value.index.inferred_type != "string":
            return {"values": _numbers_in(value)} if has_places else self._along(value)
        return self._over_time(value) if _is(value, "xarray", "DataArray") and not has_places else None

    def _along(self, series: Any) -> dict[str, Any]:
        name = str(series.index.name).lower()
        axis = name if name in _AXES else "time"
        return {axis: series.index, "values": _numbers_in(series)}

    def _over_time(self, array: Any) -> dict[str, Any] | None:
        """A DataArray as a series, if it is one. Unlike a field, that may serve a point."""
        if array.ndim != 1 or array.dtype.kind not in "fiub" or not self._ENCODING.isdisjoint(array.attrs):
            return None
        times = array.indexes.get(array.dims[0])
        if times is None or len(times) == 0:
            return None
        if _is(times[0], "cftime", "datetime"):
            if times[0].calendar not in _REAL_CALENDARS and not self._is_at_point:
                return None  # the reader of fields knows a model's calendar
            times = self._dates(np.array([_date_of(time) for time in times]), True, "time")
        elif times.dtype.kind not in "Mm":
            return None
        elif times.dtype.kind == "M" and times.tz is None:
            times = times.tz_localize("UTC")
        units = {"units": array.attrs["units"]} if array.attrs.get("units") else {}
        return {"time": times, "values": array.values, **units}

    def _series(self, series: Any, key: str) -> Any:
        is_list = key in ("times", "probe_times", "switches", "at", "size") or _is_numbered(series.index)
        return super()._series(series, key) if is_list else self._along(series)

    def _frame(self, frame: Any, key: str) -> Any:
        is_series = len(frame.columns) == 1 and key not in _LISTS_OF_TABLES and not _is_numbered(frame.index)
        return frame.iloc[:, 0] if is_series else super()._frame(frame, key)

    def _labelled(self, array: Any, key: str) -> Any:
        if array.dtype.kind not in "fiub":
            return array.values
        if key != "values" and (series := self._over_time(array)):
            return series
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
        """Only a coordinate has a name."""
        array = _core.InputArray(_readable(variable.values)) if name else _view(variable.values)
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
