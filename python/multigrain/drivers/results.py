"""What the drivers return. Figures come from the run record, and fields from the solver's memory."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from multigrain.drivers._fields import Fields, optional_module
from multigrain.errors import InputError

Array: TypeAlias = NDArray[np.float64]

_MOST_LINES_SHOWN = 30


def _array(values: Iterable[Any]) -> Array:
    """A figure that is withheld is null in the record, and NaN here."""
    return np.array(list(values), dtype=np.float64)


class Result:
    """What every run gives."""

    record: dict[str, Any]
    """The run record, as --json writes it."""
    summary: str
    """The results as the program prints them."""
    checkpoint: str | None
    """The file to restart from, if the run was cut short and wrote one."""

    def __init__(self, record: dict[str, Any], summary: str, fields: Fields, checkpoint: str | None) -> None:
        self.record = record
        self.summary = summary
        self.checkpoint = checkpoint
        self._fields = fields
        self._read(record["results"])

    def _read(self, results: dict[str, Any]) -> None:
        raise NotImplementedError

    @property
    def ending(self) -> str:
        """It is "finished", or "stopped" by stop_at. An exception's result may have another."""
        return str(self.record["results"]["ending"])

    def __repr__(self) -> str:
        config, lines = self.record["config"], self.summary.splitlines()
        if len(lines) > _MOST_LINES_SHOWN:
            lines[_MOST_LINES_SHOWN:] = [f"... and {len(lines) - _MOST_LINES_SHOWN} more lines in .summary"]
        ranks = f"{config['ranks']} rank{'s' if config['ranks'] > 1 else ''}"
        run = f"{self.ending} in {self.record['time']['solve_s']:.3g} s on {ranks} ({config['device']})"
        return "\n".join([f"<{type(self).__name__}: {run}>", *lines])


class PriceResult(Result):
    """Each array has a row for each trade, in the book's order. Figures are those of one unit."""

    ids: list[str]
    assets: list[str]
    """In the market's order."""
    prices: Array
    std_errors: Array
    quantities: Array
    paths: NDArray[np.int64]
    greeks: dict[str, Array]
    """By name. Delta, gamma and vega have a column for each asset, with 0 where a trade does not use it."""
    greek_errors: dict[str, Array]
    value: float
    """Of the whole book."""
    value_error: float

    def _read(self, results: dict[str, Any]) -> None:
        trades = results.get("trades", [])
        self.ids = [trade["id"] for trade in trades]
        self.assets = list(self.record["config"]["assets"])
        self.prices = _array(trade["price"] for trade in trades)
        self.std_errors = _array(trade["std_error"] for trade in trades)
        self.quantities = _array(trade["quantity"] for trade in trades)
        self.paths = np.array([trade["paths"] for trade in trades], dtype=np.int64)
        self.value, self.value_error = _array(
            map(results.get("book", {}).get, ("value", "std_error"))
        ).tolist()
        self.greeks, self.greek_errors = {}, {}
        columns = {name: column for column, name in enumerate(self.assets)}
        for row, trade in enumerate(trades):
            for name, greek in trade.get("greeks", {}).items():
                by_asset = isinstance(next(iter(greek.values())), dict)
                for table, key in (self.greeks, "value"), (self.greek_errors, "std_error"):
                    if name not in table:
                        table[name] = np.zeros((len(trades), len(columns)) if by_asset else len(trades))
                    if by_asset:
                        table[name][row, [columns[asset] for asset in greek]] = _array(
                            estimate[key] for estimate in greek.values()
                        )
                    else:
                        table[name][row] = np.nan if greek[key] is None else greek[key]

    def _by_trade(self) -> dict[str, NDArray[Any]]:
        return {
            "quantity": self.quantities,
            "price": self.prices,
            "std_error": self.std_errors,
            "paths": self.paths,
        }

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each trade, and columns named as in --csv."""
        pandas = optional_module("pandas")
        columns = self._by_trade()
        for name, values in self.greeks.items():
            names = [f"{name}_{asset}" for asset in self.assets] if values.ndim > 1 else [name]
            both = np.atleast_2d(values.T), np.atleast_2d(self.greek_errors[name].T)
            for column, figures, errors in zip(names, *both, strict=True):
                columns |= {column: figures, f"{column}_std_error": errors}
        return pandas.DataFrame(columns, index=pandas.Index(self.ids, name="id"))

    def to_xarray(self) -> Any:
        """A Dataset over `trade` and `asset`."""
        arrays = self._by_trade() | self.greeks
        arrays |= {f"{name}_std_error": errors for name, errors in self.greek_errors.items()}
        return optional_module("xarray").Dataset(
            {name: (("trade", "asset")[: array.ndim], array) for name, array in arrays.items()},
            coords={"trade": self.ids, "asset": self.assets},
        )


class PlateResult(Result):
    """The fields are indexed [y, x]. They are None on a rank that does not gather them, and after a stop."""

    x: Array | None
    y: Array | None
    potential: NDArray[np.floating[Any]] | None
    electric_field_x: NDArray[np.floating[Any]] | None
    electric_field_y: NDArray[np.floating[Any]] | None
    error_bound: float
    """On the distance of any node from the exact discrete solution."""
    electrodes: list[str]
    charges: Array
    electrode_potentials: Array
    """Those that were given, and those that floating electrodes take."""
    probes: list[str]
    probe_potentials: Array
    conductors: list[str]
    """The rows and columns of the capacitance matrix."""
    capacitance: Array | None
    """Maxwell's matrix per unit length, over the permittivity of vacuum."""

    def _read(self, results: dict[str, Any]) -> None:
        self.x, self.y, self.potential, self.electric_field_x, self.electric_field_y = map(
            self._fields.arrays.get, ("x", "y", "potential", "electric_field_x", "electric_field_y")
        )
        self.error_bound = float(_array([results["error_bound"]])[0])
        electrodes = results["electrodes"]
        self.electrodes = [electrode["name"] for electrode in electrodes]
        self.charges = _array(electrode["charge"] for electrode in electrodes)
        self.electrode_potentials = _array(
            electrode["floating"]["value"] if "floating" in electrode else electrode["potential"]
            for electrode in electrodes
        )
        self.probes = [probe["name"] for probe in results["probes"]]
        self.probe_potentials = _array(probe["potential"] for probe in results["probes"])
        capacitance = results.get("capacitance")
        self.conductors = list(capacitance["names"]) if capacitance else []
        self.capacitance = _array(capacitance["matrix"]) if capacitance else None

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each figure, and the estimates of the grid's error."""
        results = self.record["results"]
        estimates = "grid_error", "extrapolated", "extrapolated_error"
        rows = [
            (figure, entry["name"], entry[key], *map(entry.get, estimates))
            for figure, entries, key in (
                ("probe", results["probes"], "potential"),
                ("charge", results["electrodes"], "charge"),
                ("edge charge", results["edges"], "charge"),
            )
            for entry in entries
        ]
        for electrode in results["electrodes"]:
            if floating := electrode.get("floating"):
                rows.append(("floating", electrode["name"], *map(floating.get, ("value", *estimates))))
        for i, one in enumerate(self.conductors):
            for j, other in enumerate(self.conductors):
                figures = (results["capacitance"][key][i][j] for key in ("matrix", *estimates))
                rows.append(("capacitance", f"{one}, {other}", *figures))
        table = optional_module("pandas").DataFrame(rows, columns=["figure", "name", "value", *estimates])
        return table.set_index(["figure", "name"]).astype(float)

    def to_xarray(self) -> Any:
        """A Dataset with the variables of --output, and with the charges, probes and capacitance."""
        variables = self._fields.variables()
        if self.electrodes:
            variables |= {"electrode": self.electrodes, "charge": ("electrode", self.charges)}
        if self.probes:
            variables |= {"probe": self.probes, "probe_potential": ("probe", self.probe_potentials)}
        if self.conductors:
            variables |= {"conductor": self.conductors, "other_conductor": self.conductors}
            variables["capacitance"] = ("conductor", "other_conductor"), self.capacitance
        return optional_module("xarray").Dataset(variables, attrs=self._fields.attributes.get(""))


class TransportResult(Result):
    """`times`, the coordinates and `concentrations` are None on a rank that does not gather the fields."""

    species: list[str]
    times: Array | None
    """The output times, in the case's unit."""
    x: Array | None
    """Of the cells' centres. On a curvilinear grid, x and y are indexed [y, x], and may be degrees."""
    y: Array | None
    z: NDArray[np.floating[Any]] | None
    """Where the levels follow the bed it is indexed [z, y, x], and [time, z, y, x] if the surface moves."""
    concentrations: dict[str, Array] | None
    """By species, indexed [time, z, y, x], or [time, y, x] for one on the bed. Land and dry cells are NaN."""
    variables: dict[str, NDArray[Any]]
    """All the variables of --output, such as `depth`, `level` and `volume`."""
    probes: list[str]
    probe_times: Array
    probe_values: dict[str, Array]
    """By species, indexed [time, probe]."""
    budgets: dict[str, Array]
    """Each species' mass under `initial`, `inflow`, `outflow`, `sources`, `reacted`, `final` and `defect`."""

    def _read(self, results: dict[str, Any]) -> None:
        self.species = list(results["budget"])
        self.variables = arrays = self._fields.arrays
        self.times, self.z = arrays.get("time"), arrays.get("z")
        self.x, self.y = (
            arrays.get(axis, arrays.get(self._free_name(angle)))
            for axis, angle in (("x", "lon"), ("y", "lat"))
        )
        self.concentrations = {name: arrays[name] for name in self.species} if arrays else None
        probes = results["probes"]
        self.probes = [probe["name"] for probe in probes]
        self.probe_times = _array(probes[0]["times"] if probes else [])
        shape = len(self.probes), len(self.probe_times)
        self.probe_values = {
            name: _array(probe["values"][name] for probe in probes).reshape(shape).T for name in self.species
        }
        budgets = results["budget"].values()
        self.budgets = {term: _array(budget[term] for budget in budgets) for term in next(iter(budgets))}

    def _free_name(self, name: str) -> str:
        """A species may have taken it."""
        return self._free_name(name + "_") if name in self.species else name

    def to_pandas(self, table: Literal["probes", "budgets"] | None = None) -> Any:
        """The probes' series, or the budgets by species. By default the probes, if the case has any."""
        pandas = optional_module("pandas")
        if table not in (None, "probes", "budgets"):
            raise InputError(f"table: expected 'probes' or 'budgets', not {table!r}")
        if table == "budgets" or (table is None and not self.probes):
            return pandas.DataFrame(self.budgets, index=pandas.Index(self.species, name="species"))
        index = pandas.MultiIndex.from_product([self.probe_times, self.probes], names=["time", "probe"])
        return pandas.DataFrame({name: values.ravel() for name, values in self.probe_values.items()}, index)

    def to_xarray(self) -> Any:
        """A Dataset with the variables of --output, the probes and the budgets.

        Its times are dates if the case's have an origin, and otherwise numbers.
        """
        xarray = optional_module("xarray")
        variables = self._fields.variables()
        clock = variables["time"][2] if variables else {}
        if clock.pop("multigrain_nominal_origin", None):
            clock["units"] = clock["units"].partition(" since ")[0]
            del clock["calendar"]
        species, term, probe, time = map(self._free_name, ("species", "term", "probe", "probe_time"))
        variables |= {species: self.species, term: list(self.budgets)}
        variables[self._free_name("budget")] = (term, species), _array(self.budgets.values())
        if self.probes:
            units = {key: clock[key] for key in ("units", "calendar") if key in clock}
            variables |= {probe: self.probes, time: (time, self.probe_times, units)}
            series = np.stack(list(self.probe_values.values()), axis=-1)
            variables[self._free_name("probe_values")] = (time, probe, species), series
        dataset = xarray.Dataset(variables, attrs=self._fields.attributes.get(""))
        return xarray.decode_cf(dataset, decode_timedelta=False)
