"""What would change the advice: for each figure that it rests on, the least change that makes another win."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..common.words import digits, money, percent, quantity
from .options import Option
from .ranking import best_of
from .request import Request

FURTHEST_FACTOR = 16
NOTABLE_CHANGE = 0.2  # in the count of nodes
LIMITS = ("budget", "budget", ""), ("deadline_s", "deadline", "s"), ("power_cap_w", "power cap", "W")
Changed = Callable[[float], tuple[list[Option], Request]]  # the options and the request, with a figure scaled


@dataclass(frozen=True)
class BreakEven:
    condition: str
    winner: Option | None  # None if nothing meets the limits then


def estimate_only(option: Option) -> Option:
    """Without its draws, which the search does not need."""
    projections = {
        name: dataclasses.replace(one, seconds=one.seconds[:1], watts=one.watts[:1])
        for name, one in option.projections.items()
    }
    return dataclasses.replace(option, projections=projections)


def slowed(option: Option, factor: float) -> Option:
    projections = {
        name: dataclasses.replace(one, seconds=one.seconds * factor)
        for name, one in option.projections.items()
    }
    return dataclasses.replace(option, projections=projections)


class Sensitivity:
    def __init__(self, options: list[Option], best: Option, request: Request, currency: str) -> None:
        self.options, self.best, self.request = list(map(estimate_only, options)), best, request
        self.currency = currency

    def _search(
        self, changed: Changed, sign: int, any_count: bool = False
    ) -> tuple[float, Option | None] | None:
        """The factor nearest to 1 at which another offer or device wins, or with `any_count`, another count
        of nodes. `sign` says whether the figure rises or falls."""

        def winner(exponent: float) -> Option | None:
            options, request = changed(math.exp(sign * exponent))
            return best_of(options, self.request.leading_objective, request)

        def differs(exponent: float) -> bool:
            option, best = winner(exponent), self.best
            if not option:
                return any_count
            return (option.offer, option.device) != (best.offer, best.device) or (
                any_count and abs(option.nodes - best.nodes) >= NOTABLE_CHANGE * best.nodes
            )

        low = 0.0
        for high in np.linspace(0, math.log(FURTHEST_FACTOR), 9)[1:]:
            if differs(high):
                for _ in range(11):
                    middle = (low + high) / 2
                    low, high = (low, middle) if differs(middle) else (middle, high)
                return math.exp(sign * high), winner(high)
            low = high
        return None

    def _with(self, change: Callable[[Option, float], Option], only: Option | None = None) -> Changed:
        """Changes the options of one offer, or all."""
        return lambda factor: (
            [change(o, factor) if not only or o.offer is only.offer else o for o in self.options],
            self.request,
        )

    def _prices(self, rival: Option | None) -> Iterator[BreakEven]:
        def repriced(option: Option, factor: float) -> Option:
            return dataclasses.replace(option, price=option.price * factor)

        for option, sign, word in ((self.best, 1, "more"), (rival, -1, "less")):
            if option and (found := self._search(self._with(repriced, option), sign)):
                price = money(float(f"{found[0] * option.price / option.nodes:.3g}"), self.currency)
                change = percent(abs(found[0] - 1))
                yield BreakEven(
                    f"a node of {option.offer.name} cost {price}, which is {change} {word}", found[1]
                )

    def _electricity(self) -> Iterator[BreakEven]:
        dearer = self._with(lambda o, factor: dataclasses.replace(o, price_per_kwh=o.price_per_kwh * factor))
        for sign in (1, -1) if self.best.price_per_kwh else ():
            if found := self._search(dearer, sign):
                price = money(found[0] * self.best.price_per_kwh, self.currency)
                yield BreakEven(f"electricity cost {price} a kWh", found[1])

    def _speed(self) -> Iterator[BreakEven]:
        if found := self._search(self._with(slowed, self.best), 1):
            yield BreakEven(
                f"{self.best.offer.name} took {percent(found[0] - 1)} longer than modelled", found[1]
            )

    def _weights(self) -> Iterator[BreakEven]:
        for name, weight in self.best.weights.items() if len(self.best.weights) > 1 else ():

            def weighted(option: Option, factor: float, name: str = name) -> Option:
                return dataclasses.replace(
                    option, weights=option.weights | {name: option.weights[name] * factor}
                )

            if found := self._search(self._with(weighted), 1) or self._search(self._with(weighted), -1):
                yield BreakEven(
                    f"{name} had the weight {digits(found[0] * weight)}, not {weight:g}", found[1]
                )

    def _limits(self) -> Iterator[BreakEven]:
        for key, title, unit in LIMITS:
            limit = getattr(self.request, key)

            def moved(factor: float, key: str = key, limit: float = limit) -> tuple[list[Option], Request]:
                return self.options, dataclasses.replace(self.request, **{key: limit * factor})  # type: ignore[arg-type]

            for sign, verb in ((-1, "fell below"), (1, "rose above")) if limit < math.inf else ():
                if found := self._search(moved, sign, any_count=True):
                    value = float(f"{found[0] * limit:.3g}")
                    figure = quantity(value, unit) if unit else money(value, self.currency)
                    yield BreakEven(f"the {title} {verb} {figure}", found[1])

    def break_evens(self, rival: Option | None) -> list[BreakEven]:
        """`rival` is the best option of another offer."""
        return [*self._prices(rival), *self._speed(), *self._electricity(), *self._weights(), *self._limits()]
