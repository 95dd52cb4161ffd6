"""Whether runs of one problem gave one answer."""

import itertools
import math
import re
from collections.abc import Callable

from ..common.files import Json
from ..common.numerals import split_numbers
from ..common.runs import Run, number

# Layouts take different time steps, and a step's error is held to the tolerance but adds up over the run.
STEP_ERRORS = 50
NO_RESULT = re.compile(r"\bnan\b|^\s*\*+\s*$", re.IGNORECASE)  # Fortran fills too narrow a field with stars


def same_field(a: Run, b: Run) -> bool:
    return bool(a.record["results"].get("checksum") == b.record["results"].get("checksum"))


def same_prices(a: Run, b: Run) -> bool:
    """The same bits on one kind of device. Another kind rounds differently, by less than the standard
    error."""
    ours, theirs = (run.record["results"].get("trades", []) for run in (a, b))
    mixed = len({slot["device"] for slot in a.slots + b.slots}) > 1

    def slack(trade: Json) -> float:
        rounding = 1e-5 if a.config.get("precision") == "single" else 1e-10
        return max(number(trade["std_error"]), rounding * abs(number(trade["price"]))) if mixed else 0

    return len(ours) == len(theirs) and all(
        abs(number(x["price"]) - number(y["price"])) <= slack(x) for x, y in zip(ours, theirs, strict=True)
    )


def same_concentrations(a: Run, b: Run) -> bool:
    def series(results: Json, species: str) -> list[float]:
        return [number(value) for probe in results.get("probes", []) for value in probe["values"][species]]

    ours, theirs = a.record["results"], b.record["results"]
    rtol = a.config.get("rtol", 1e-4)
    if ours.get("budget", {}).keys() != theirs.get("budget", {}).keys():
        return False
    for species, budget in ours.get("budget", {}).items():
        x, y = series(ours, species), series(theirs, species)
        slack = STEP_ERRORS * (rtol * max(map(abs, x), default=0) + ours.get("atol", {}).get(species, 0))
        if len(x) != len(y) or not all(abs(p - q) <= slack for p, q in zip(x, y, strict=True)):
            return False
        turnover = max(abs(number(mass)) for mass in budget.values())
        if (
            not abs(number(budget["final"]) - number(theirs["budget"][species]["final"]))
            <= STEP_ERRORS * rtol * turnover
        ):
            return False
    return True


def same_solutions(a: Run, b: Run) -> bool:
    """Layouts round differently, and a random matrix's condition number is some multiple of its order."""
    ours, theirs = (
        {solve["n"]: solve["x_norm"] for solve in run.record["results"].get("runs", []) if solve["passed"]}
        for run in (a, b)
    )
    return all(math.isclose(ours[n], theirs[n], rel_tol=1e-5) for n in ours.keys() & theirs.keys())


RULES: dict[str, Callable[[Run, Run], bool]] = {
    "jacobi": same_field,
    "pricer": same_prices,
    "multisplit": same_concentrations,
    "linpack": same_solutions,
}


def is_checked(run: Run) -> bool:
    return run.answer is not None or (run.record.get("driver") in RULES and bool(run.record.get("results")))


def agree(a: Run, b: Run, tolerance: float) -> bool:
    if a.answer is None or b.answer is None:
        return a.record["driver"] == b.record["driver"] and RULES[a.record["driver"]](a, b)
    if NO_RESULT.search(a.answer):
        return False
    (ours, our_words), (theirs, their_words) = split_numbers(a.answer), split_numbers(b.answer)
    return our_words == their_words and all(
        x == y or (tolerance > 0 and math.isclose(x, y, rel_tol=tolerance))
        for x, y in zip(ours, theirs, strict=True)
    )


def agrees_with_group(run: Run, others: list[Run], tolerance: float) -> bool:
    """With the group's first run, and with its first on the same device, where the rule may be stricter."""
    on_device = [other for other in others if other.setting.device == run.setting.device]
    return all(agree(other, run, tolerance) for other in [others[0], *on_device[:1]])


def precedence(runs: list[Run]) -> tuple[int, int, str, int]:
    """For runs with one answer. The least is the most credible."""
    return -len({run.setting for run in runs}), -len(runs), runs[0].setting.device, runs[0].setting.units


def flag_disagreements(runs: list[Run], tolerance: float) -> None:
    """For runs of one problem. The answer of the most settings stands; in a tie, that of the simplest.
    If that decides nothing, none does."""
    groups: list[list[Run]] = []
    for run in sorted(filter(is_checked, runs), key=lambda run: (run.setting.device, run.setting.units)):
        if agreeing := next((others for others in groups if agrees_with_group(run, others, tolerance)), None):
            agreeing.append(run)
        else:
            groups.append([run])
    groups.sort(key=precedence)
    undecided = len(groups) > 1 and precedence(groups[0]) == precedence(groups[1])
    for run in itertools.chain(*(groups if undecided else groups[1:])):
        run.disagrees = True
