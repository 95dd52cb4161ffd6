"""Time, power, cost and memory of one device and variant, against nodes, cores and size."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .estimate import Estimate
from .fit import DRAWS, Array, Fit, Terms, fit
from .grouping import group
from .results import Result
from .setting import Setting

FEWEST_POINTS = 3
LATENCY_TERMS = "latency", "congestion"


@dataclass(frozen=True)
class Network:
    """Another network: by factors on the one that was measured, or by its own figures."""

    title: str
    latency: float
    bandwidth: float
    relative: bool  # else seconds, and bytes a second


def column(settings: Sequence[Setting], value: Callable[[Setting], float]) -> Array:
    return np.array([value(setting) for setting in settings], dtype=float)


def volume(setting: Setting) -> float:
    return float(math.prod(setting.size))


def surface(setting: Setting, pieces: int) -> float:
    """The border that one of so many blocks shares with the others, up to a constant."""
    axes = sum(side > 1 for side in setting.size) or 1
    return math.pow(volume(setting) / pieces, 1 - 1 / axes) * (1 - math.pow(pieces, -1 / axes))


def work_exponent(results: list[Result]) -> float:
    """Work grows as this power of the size: by the recorded work, or else by the times of equal layouts."""
    counted = all(result.recorded("work", "amount") > 0 for result in results)
    spread = together = 0.0
    for same in group(
        results, lambda r: counted or (r.setting.nodes, r.setting.ranks, r.setting.threads)
    ).values():
        x = np.log([volume(result.setting) for result in same])
        y = np.log([result.recorded("work", "amount") if counted else result.time_s.value for result in same])
        spread += float(np.sum((x - x.mean()) ** 2))
        together += float(np.sum((x - x.mean()) * y))
    return together / spread if spread > 1e-9 else 1


def typical_error(estimates: list[Estimate]) -> float:
    errors = [estimate.relative_error for estimate in estimates if math.isfinite(estimate.relative_error)]
    return math.sqrt(statistics.fmean(error**2 for error in errors)) if errors else math.nan


class TimeModel:
    def __init__(self, results: list[Result], draws: int = 0) -> None:
        self.results = results
        self.exponent = work_exponent(results)
        times = [result.time_s for result in results]
        terms = self.terms([result.setting for result in results])
        self.fit = fit(terms, np.array([time.value for time in times]), typical_error(times), draws)

    def work(self, setting: Setting) -> float:
        return math.pow(volume(setting), self.exponent)

    def steps(self, setting: Setting) -> float:
        """How often the work passes over the problem, and so how often ranks meet, up to a constant."""
        return self.work(setting) / volume(setting)

    def terms(self, settings: Sequence[Setting]) -> Terms:
        work, steps = column(settings, self.work), column(settings, self.steps)
        nodes, units = column(settings, lambda s: s.nodes), column(settings, lambda s: s.units)
        rim = column(settings, lambda s: math.pow(volume(s) / s.units, 1 - 1 / max(len(s.size), 1)))
        return {
            "parallel": work / units,
            "serial": work,
            "latency": steps * np.log2(nodes),
            "bandwidth": steps * column(settings, lambda s: surface(s, s.nodes)),
            "overhead": np.ones(len(settings)),
            "memory": work / nodes,
            "synchronisation": steps * np.log2(units / nodes),
            "rim": steps * rim,
            "congestion": steps * (nodes - 1),
            "barrier": steps * (units / nodes - 1),
        }

    @property
    def knows_network(self) -> bool:
        return any(result.setting.nodes > 1 for result in self.results)

    def traffic(self) -> tuple[float, float]:
        """Messages of a rank for each step, and bytes for each step and unit of surface. NaN if not
        counted."""
        messages: list[float] = []
        between: list[float] = []
        inside: list[float] = []
        for result in self.results:
            setting = result.setting
            if setting.ranks == 1 or math.isnan(result.recorded("traffic", "messages")):
                continue
            messages.append(result.recorded("traffic", "messages") / setting.ranks / self.steps(setting))
            # Where one node is all there is, its ranks show how much a block exchanges.
            pieces, key = (setting.nodes, "inter") if setting.nodes > 1 else (setting.ranks, "intra")
            sent = result.recorded("traffic", f"{key}_node_bytes") / pieces / self.steps(setting)
            (between if setting.nodes > 1 else inside).append(sent / surface(setting, pieces))
        if not messages:
            return math.nan, math.nan
        return statistics.median(messages), statistics.median(between or inside)

    def predict(self, settings: Sequence[Setting], network: Network | None = None) -> Array:
        """Seconds, by draw and setting."""
        terms = self.terms(settings)
        parts = self.fit.parts(terms)
        if network and network.relative:
            factors = dict.fromkeys(LATENCY_TERMS, network.latency) | {"bandwidth": 1 / network.bandwidth}
            parts = {name: part * factors.get(name, 1) for name, part in parts.items()}
        elif network:
            messages, sent = self.traffic()
            wire = (
                messages * column(settings, self.steps) * network.latency
                + sent * terms["bandwidth"] / network.bandwidth
            )
            parts = {name: part for name, part in parts.items() if name not in (*LATENCY_TERMS, "bandwidth")}
            parts["network"] = np.where(terms["latency"] > 0, wire, 0)
        return np.asarray(sum(parts.values()))


class Model:
    """`scope` is what an energy must cover to be used."""

    def __init__(self, results: list[Result], scope: tuple[str, ...]) -> None:
        self.results = results
        self.time = TimeModel(results, DRAWS)
        powered = [result for result in results if result.watts.known and result.scope == scope]
        powered = [result for result in powered if result.measured_share > 0] or powered
        self.power = self._fit_rate(powered, lambda result: result.watts)
        priced = [result for result in results if result.recorded("energy", "cost") > 0]
        self.price = self._fit_rate(priced, lambda result: result.price_per_s)

    def rate_terms(self, settings: Sequence[Setting], seconds: Array) -> Terms:
        """Power, and so price, is drawn by nodes, by busy cores or cards, by the switch, and by work done."""
        return {
            "node": column(settings, lambda s: s.nodes),
            "unit": column(settings, lambda s: s.units),
            "shared": np.ones(len(settings)),
            "activity": column(settings, self.time.work) / seconds,
        }

    def _fit_rate(self, results: list[Result], rate: Callable[[Result], Estimate]) -> Fit | None:
        if not results:
            return None
        rates = [rate(result) for result in results]
        terms = self.rate_terms([r.setting for r in results], np.array([r.time_s.value for r in results]))
        return fit(terms, np.array([estimate.value for estimate in rates]), typical_error(rates), DRAWS)

    def rate(self, fitted: Fit | None, settings: Sequence[Setting], seconds: Array) -> Array:
        return (
            fitted.evaluate(self.rate_terms(settings, seconds)) if fitted else np.full_like(seconds, np.nan)
        )

    def memory_bytes(self, settings: Sequence[Setting], on_gpu: bool) -> Array:
        """On one node, or on one GPU."""

        def terms(settings: Sequence[Setting]) -> Terms:
            holders = column(settings, lambda s: s.ranks if on_gpu else s.nodes)
            share = column(settings, lambda s: math.pow(volume(s), self.memory_exponent)) / holders
            return {"problem": share, "rank": column(settings, lambda s: s.ranks) / holders}

        used = {
            result.setting: result.mean(lambda run: run.memory_bytes()[on_gpu]).value
            for result in self.results
        }
        used = {setting: amount for setting, amount in used.items() if amount > 0}
        if not used:
            return np.full(len(settings), np.nan)
        return np.asarray(fit(terms(list(used)), np.array(list(used.values()))).evaluate(terms(settings))[0])

    @property
    def memory_exponent(self) -> float:
        """A size that is the side of a dense matrix gives cubic work and square memory."""
        return max(1, round(self.time.exponent) - 1)

    def extrapolates(self, setting: Setting) -> list[str]:
        """The ways in which a setting lies outside what was measured."""
        axes: dict[str, Callable[[Setting], float]] = {
            "nodes": lambda s: s.nodes,
            "cores": lambda s: s.units / s.nodes,
            "size": volume,
        }
        settings = [result.setting for result in self.results]
        return [
            name
            for name, axis in axes.items()
            if not min(map(axis, settings)) <= axis(setting) <= max(map(axis, settings))
        ]


def held_out_errors(results: list[Result]) -> dict[str, list[float]]:
    """For each axis: leave out all points with one value of it, fit the others, and predict those left
    out."""
    axes: dict[str, Callable[[Result], object]] = {
        "sizes": lambda result: result.setting.size,
        "core counts": lambda result: result.setting.units // result.setting.nodes,
        "node counts": lambda result: result.setting.nodes,
    }
    errors: dict[str, list[float]] = {}
    for name, axis in axes.items():
        folds = group(results, axis)
        if len(folds) < 3:
            continue
        for held in folds.values():
            model = TimeModel([result for result in results if result not in held])
            predicted = model.predict([result.setting for result in held])[0]
            actual = np.array([result.time_s.value for result in held])
            errors.setdefault(name, []).extend(np.abs(predicted / actual - 1).tolist())
    return errors
