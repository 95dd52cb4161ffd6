"""What the runs say of one workload on one device."""

import math
from dataclasses import dataclass
from functools import cached_property

from ..common.cluster import DataSheet
from ..common.runs import Run, number
from ..predict.fit import Array
from ..results.comparison import fastest_by
from ..results.estimate import Estimate
from ..results.machines import Machine
from ..results.result import Result
from .draws import factor
from .roofline import NO_SHEET, Load
from .shipped import gpu_sheet
from .speedup import SpeedupCurve, noisy
from .traffic import Traffic

DRIVERS = "jacobi", "pricer", "multisplit", "linpack"
REACH = 64  # times the most cores or GPUs that ran
REACH_BEYOND_SIZES = 4


def work_of(result: Result) -> float:
    return result.recorded("work", "amount")


def gpu_watts(run: Run) -> float:
    """Of one card."""
    cards = [number(p["joules"]) for p in run.parts if p.get("kind") == "gpu" and p["origin"] == "measured"]
    return sum(cards) / len(cards) / run.time_s if cards else math.nan


@dataclass(eq=False)
class Evidence:
    name: str
    device: str
    problem: Result  # a run of what is to be solved, on either device
    machine: Machine
    results: list[Result]  # on this device, at any size
    borrowed: bool  # they are the shipped ones, and stand in by their rate of work
    load: Load | None = None
    traffic: Traffic | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.device

    @cached_property
    def clean(self) -> list[Result]:
        return [result for result in self.results if not result.distorted] or self.results

    @cached_property
    def at_size(self) -> list[Result]:
        """Where several nodes ran, only their layout counts, since a part of a node scales differently."""
        same = [r for r in self.clean if r.setting.size == self.problem.setting.size and not self.borrowed]
        widest = max(same, key=lambda r: (r.setting.nodes, r.setting.units), default=None)
        if widest and widest.setting.nodes > 1:
            return [r for r in same if r.setting.units_per_node == widest.setting.units_per_node]
        return same

    @cached_property
    def reference(self) -> Result:
        """The fastest of the largest layouts, at the size that is nearest to the problem's."""
        volume = self.problem.setting.volume
        return min(
            self.at_size or self.clean,
            key=lambda r: (abs(math.log(r.setting.volume / volume)), -r.setting.units, r.time_s.value),
        )

    @property
    def is_serial(self) -> bool:
        """Nothing shows that the program can use a second core."""
        only_one = self.device == "cpu" and all(result.setting.units == 1 for result in self.results)
        return only_one and self.reference.runs[0].record["driver"] not in DRIVERS

    @property
    def other_input(self) -> bool:
        """A plate changes a sweep's cost little. A book or a case may change a step's a lot."""
        ours, theirs = self.problem.runs[0], self.reference.runs[0]
        return self.borrowed and ours.record["driver"] != "jacobi" and ours.problem != theirs.problem

    @property
    def precision(self) -> str:
        return str(self.problem.runs[0].config.get("precision", "double"))

    @cached_property
    def sheet(self) -> DataSheet:
        cluster, slots = self.machine.study.cluster, self.reference.runs[0].slots
        slot = next((slot for slot in slots if slot["device"] == self.device), slots[0])
        node = cluster.node_of(str(slot["host"])) if cluster else None
        sheet = node.sheet(self.device) if node else DataSheet()
        if self.device == "gpu" and math.isnan(sheet.memory_bandwidth) and slot.get("model"):
            return gpu_sheet(str(slot["model"]))
        return sheet

    @property
    def most_nodes(self) -> int:
        return max((result.setting.nodes for result in self.at_size), default=1)

    @property
    def separates_network(self) -> bool:
        """The runs tell their computation from their wait for the network."""
        return all(result.outside_mpi_s.known for result in self.at_size if result.setting.nodes > 1)

    def _from_sizes(self) -> dict[float, Array]:
        """A device that solves a kth of the problem works at the rate that it had at a kth of the size."""
        reference, volume = self.reference.setting, self.problem.setting.volume
        alike = [r for r in self.clean if (r.setting.nodes, r.setting.units) == (1, reference.units)]
        points = {}
        for size, result in fastest_by(lambda r: r.setting.volume, alike):
            if work_of(result) > 0 and work_of(self.problem) > 0:
                share = work_of(self.problem) / work_of(result) * size / volume
                points[reference.units * volume / size] = share * noisy(result.time_s, self.key, size)
        return points

    def _curve(self, with_network: bool) -> SpeedupCurve:
        def seconds(result: Result) -> Estimate:
            return result.time_s if with_network or result.setting.nodes == 1 else result.outside_mpi_s

        measured = fastest_by(lambda result: result.setting.units, self.at_size)
        points = {float(units): noisy(seconds(result), self.key, units) for units, result in measured}
        most = self.reference.setting.units
        points |= {units: s for units, s in self._from_sizes().items() if units > most or not measured}
        error = factor(NO_SHEET * self.other_input, self.key, "input")
        fewest = measured[0][0] if measured else most
        return SpeedupCurve(self.key, {units: s * error for units, s in points.items()}, (fewest, most))

    @cached_property
    def computation(self) -> SpeedupCurve:
        return self._curve(with_network=not self.separates_network)

    @cached_property
    def on_measured_network(self) -> SpeedupCurve:
        return self._curve(with_network=True)

    @cached_property
    def reach(self) -> float:
        """The most cores or GPUs that the runs speak for."""
        return max(REACH * self.reference.setting.units, REACH_BEYOND_SIZES * max(self.computation.seconds))

    @cached_property
    def _gpu_w(self) -> dict[float, float]:
        """By the volume that a card had."""
        means = {r.setting.volume / r.setting.units: r.mean(gpu_watts) for r in self.clean}
        return {volume: watts.value for volume, watts in means.items() if watts.known}

    def gpu_w(self, gpus: int) -> float:
        """The measured power of a card that had about as much of the problem as each of these."""
        share = self.problem.setting.volume / gpus
        nearest = min(self._gpu_w, key=lambda volume: abs(math.log(volume / share)), default=0)
        return self._gpu_w.get(nearest, math.nan)

    @cached_property
    def memory_bytes(self) -> float:
        """Over all nodes, or all GPUs."""
        setting, (host, card) = self.reference.setting, self.reference.memory_bytes
        used = card * setting.ranks if self.device == "gpu" else host * setting.nodes
        return used * self.problem.setting.volume / setting.volume
