"""What one could buy: an offer, a device and a count of nodes, with its figures for the whole mix."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..common.prices import JOULES_PER_KWH
from ..common.words import counted
from ..predict.fit import Array
from .mix import MixEntry
from .offers import Offer
from .projection import NoProjection, Projection, Projector
from .request import Request

EVERY_COUNT_UP_TO = 64
COUNT_STEP = 1.05
MOST_NODES = 4096


@dataclass(frozen=True, eq=False)
class Option:
    offer: Offer
    device: str
    nodes: int
    projections: dict[str, Projection]  # by workload, like the next
    weights: dict[str, float]
    price: float  # of all its nodes
    price_per_kwh: float

    @property
    def label(self) -> str:
        where = f", on {'its' if self.nodes == 1 else 'their'} {self.device.upper()}s"
        return f"{counted(self.nodes, 'node')} of {self.offer.name}" + where * (len(self.offer.devices) > 1)

    @cached_property
    def draws(self) -> dict[str, Array]:
        """By figure. `cost` is that of one round of the mix, and `ownership` that of the whole lifetime."""
        shares = [(self.weights[name], one) for name, one in self.projections.items() if self.weights[name]]
        seconds = np.sum([weight * one.seconds for weight, one in shares], axis=0)
        joules = np.sum([weight * one.seconds * one.watts for weight, one in shares], axis=0)
        cost = self.price * seconds / self.offer.lifetime_s
        if self.price_per_kwh:
            cost = cost + self.price_per_kwh * joules / JOULES_PER_KWH
        return {
            "time": seconds,
            "energy": joules,
            "edp": joules * seconds,
            "cost": cost,
            "power": np.max([one.watts for _, one in shares], axis=0),
            "ownership": cost * self.offer.lifetime_s / seconds,
        }

    def value(self, figure: str) -> float:
        return float(self.draws[figure][0])

    def broken_limits(self, request: Request) -> list[str]:
        """A limit on something that is not known is not met."""
        limits = {
            "budget": (self.price, request.budget),
            "deadline": (self.value("time"), request.deadline_s),
            "power cap": (self.value("power"), request.power_cap_w),
        }
        return [name for name, (value, limit) in limits.items() if limit < math.inf and not value <= limit]


@dataclass
class Series:
    """The options of one offer and device."""

    offer: Offer
    device: str
    projectors: dict[str, Projector]  # by workload
    options: list[Option] = field(default_factory=list)
    refused: dict[int, str] = field(default_factory=dict)  # by count of nodes

    @property
    def label(self) -> str:
        return self.offer.name + f", {self.device.upper()}s" * (len(self.offer.devices) > 1)


def node_counts(offer: Offer, device: str, request: Request) -> list[int]:
    """With the most that the network and the budget allow."""
    if request.nodes:
        return sorted(set(request.nodes))
    most = min(offer.cluster.fabric.most_nodes if offer.cluster.fabric else MOST_NODES, MOST_NODES)
    steps = math.ceil(math.log(MOST_NODES / EVERY_COUNT_UP_TO, COUNT_STEP))
    counts = {*range(1, EVERY_COUNT_UP_TO), *map(round, np.geomspace(EVERY_COUNT_UP_TO, MOST_NODES, steps))}
    if (affordable := request.budget / offer.node_price(device)) < most:
        counts.add(max(1, int(affordable)))
    return sorted(count for count in counts | {most} if count <= most)


def series_of(
    offer: Offer, device: str, jobs: list[MixEntry], offers: list[Offer], request: Request
) -> Series:
    """On GPU nodes, a workload that has no runs on a GPU takes the cores."""
    series = Series(offer, device, {})
    for job in jobs:
        if evidence := job.evidence.get(device) or job.evidence.get("cpu"):
            series.projectors[job.name] = Projector(evidence, offer, offers)
        else:
            series.refused[1] = f"{job.name} has no runs on a CPU; measure it there"
    if not any(device in job.evidence for job in jobs):
        series.refused[1] = f"no workload has runs on a {device.upper()}; measure one there"
    weights = {job.name: job.weight for job in jobs}
    for nodes in [] if series.refused else node_counts(offer, device, request):
        try:
            projections = {name: projector.on(nodes) for name, projector in series.projectors.items()}
        except NoProjection as reason:
            series.refused[nodes] = str(reason)
            continue
        price, per_kwh = nodes * offer.node_price(device), offer.cluster.price_per_kwh
        series.options.append(Option(offer, device, nodes, projections, weights, price, per_kwh))
    return series
