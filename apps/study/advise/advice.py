"""The offers, ranked for a mix of workloads."""

import dataclasses
import math
from functools import cached_property

from ..common import InputError
from ..predict.question import OBJECTIVES
from .mix import MixEntry
from .offers import Offer
from .options import Option, series_of
from .ranking import Lead, best_of, lead_in, ranking
from .request import Request
from .sensitivity import BreakEven, Sensitivity


class Advice:
    def __init__(self, jobs: list[MixEntry], offers: list[Offer], request: Request) -> None:
        self.jobs, self.offers = jobs, offers
        self.currency = next((offer.cluster.currency for offer in offers if offer.cluster.currency), "")
        self.series = [series_of(o, device, jobs, offers, request) for o in offers for device in o.devices]
        self.options = [option for series in self.series for option in series.options]
        if not self.options:
            reasons = [f"{series.label}: {next(iter(series.refused.values()))}" for series in self.series]
            raise InputError(f"no advice: {'; '.join(reasons)}")
        if not request.objective and not self.knows(request.leading_objective):
            request = dataclasses.replace(request, objective="time")
        self.request, self.objective = request, request.leading_objective
        self._check_figures()
        self.ranking = ranking(self.options, self.objective, request)
        self.best = self.ranking[0] if self.ranking else None
        self.rival = next((o for o in self.ranking if o.offer is not self.ranking[0].offer), None)

    def knows(self, figure: str) -> bool:
        return any(math.isfinite(option.value(figure)) for option in self.options)

    def _check_figures(self) -> None:
        """An offer that lacks what is asked for must not lose in silence."""
        limits, objective = self.request, self.objective
        for option in self.options:
            place = f"{option.offer.cluster.file}: node"
            if math.isnan(option.price) and (objective == "cost" or limits.budget < math.inf):
                raise InputError(f"{place}: it has no price; give purchase_price or price_per_hour")
            needs_power = objective in ("energy", "edp") or (objective == "cost" and option.price_per_kwh)
            if math.isnan(option.value("power")) and (needs_power or limits.power_cap_w < math.inf):
                key = "cpu_idle_w" if math.isnan(option.offer.node.cpu_idle_w) else "gpu_busy_w"
                raise InputError(f"{place}: its power is unknown; give {key}")

    @cached_property
    def best_by_objective(self) -> dict[str, Option | None]:
        return {objective: best_of(self.options, objective, self.request) for objective in OBJECTIVES}

    @cached_property
    def break_evens(self) -> list[BreakEven]:
        if not self.best:
            return []
        return Sensitivity(self.options, self.best, self.request, self.currency).break_evens(self.rival)

    @cached_property
    def leads(self) -> list[Lead]:
        return list(filter(None, (lead_in(job.name, self.options) for job in self.jobs)))
