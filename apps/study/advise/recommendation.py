"""The advice in sentences, for someone who signs the order."""

import dataclasses
import math

from ..common.words import counted, digits, money, percent, quantity
from ..output.document import Block, Bullets, Headline, Note, Section, phrase
from ..predict.candidates import UNITS, summarise
from ..predict.question import OBJECTIVES
from ..results.comparison import ALWAYS_TIED
from .advice import Advice
from .options import Option
from .ranking import Lead, best_of, chance_ahead

SURE = 0.95
AIMS = {
    "time": "the shortest time",
    "energy": "the least energy",
    "edp": "the least energy × time",
    "cost": "the lowest cost of ownership for the work done",
}


def money_range(option: Option, figure: str, currency: str) -> str:
    estimate = summarise(option.draws[figure])
    value, low, high = (float(f"{each:.3g}") for each in (estimate.value, estimate.low, estimate.high))
    return money(value, currency) + f" ({money(low, '')} to {money(high, '')})" * (low != high)


def chance_text(chance: float) -> str:
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"


def limits_text(advice: Advice) -> str:
    request = advice.request
    limits = [
        text
        for text, limit in (
            (f"a budget of {money(request.budget, advice.currency)}", request.budget),
            (f"a deadline of {quantity(request.deadline_s, 's')}", request.deadline_s),
            (f"a power cap of {quantity(request.power_cap_w, 'W')}", request.power_cap_w),
        )
        if limit < math.inf
    ]
    return f" within {' and '.join(limits)}" * bool(limits)


def headline(best: Option, currency: str) -> Headline:
    if math.isnan(best.price):
        return Headline(f"Choose {best.label}.")
    if best.offer.node.purchase_price:
        purchase = best.nodes * best.offer.node.purchase_price
        return Headline(f"Buy {best.label}, for {money(purchase, currency)}.")
    return Headline(
        f"Rent {best.label}, for {money(best.price / best.offer.lifetime_years, currency)} a year."
    )


def figures_text(advice: Advice, best: Option) -> str:
    work = (
        f"One run of {advice.jobs[0].name}" if list(best.weights.values()) == [1] else "One round of the mix"
    )
    text = f"That gives {AIMS[advice.objective]}{limits_text(advice)}. "
    text += f"{work} takes {phrase(summarise(best.draws['time']), 's')}"
    if math.isfinite(best.value("power")):
        text += f", at up to {quantity(best.value('power'), 'W')}"
    if math.isfinite(best.value("cost")):
        text += (
            f", and costs {money_range(best, 'cost', advice.currency)}. Kept busy for "
            f"{best.offer.lifetime_years:g} years, the cluster costs "
            f"{money_range(best, 'ownership', advice.currency)} in all, "
            f"{'with' if best.price_per_kwh else 'without'} electricity"
        )
    return text + ". These figures are modelled, with 95% intervals."


def rival_text(advice: Advice, best: Option, rival: Option) -> str:
    objective, currency = advice.objective, advice.currency
    text = f"The next best offer is {rival.label}"
    text += f", for {money(rival.price, currency)}" * math.isfinite(rival.price)
    if objective != "cost":
        text += f"; its {OBJECTIVES[objective]} is {quantity(rival.value(objective), UNITS[objective])}"
    text += "."
    if math.isfinite(ratio := rival.value("cost") / best.value("cost")):
        gap = money(float(f"{abs(ratio - 1) * best.value('ownership'):.3g}"), currency)
        text += (
            f" The same work would cost {percent(abs(ratio - 1))} {'more' if ratio >= 1 else 'less'} there, "
            f"or {gap} over the {best.offer.lifetime_years:g} years."
        )
    if objective != "cost" and rival.value(objective) <= ALWAYS_TIED * best.value(objective):
        return f"{text} The two are alike in {OBJECTIVES[objective]}, so the price decides."
    chance = chance_ahead(best, rival, objective)
    text += f" The chance that {best.offer.name} is ahead is {chance_text(chance)}"
    return text + ("." if chance >= SURE else ": too close to call, so ask both vendors for a benchmark.")


def close_limits(advice: Advice, best: Option) -> list[Block]:
    limits = (
        ("deadline", "time", advice.request.deadline_s),
        ("power cap", "power", advice.request.power_cap_w),
    )
    return [
        f"The chance that it misses the {name} is {chance_text(chance)}."
        for name, figure, limit in limits
        if (chance := float((best.draws[figure][1:] > limit).mean())) > 1 - SURE
    ]


def nothing_fits(advice: Advice) -> list[Block]:
    """With the least that each limit would have to be, if the others stay."""
    request, remedies = advice.request, []
    if fastest := best_of(advice.options, "time", dataclasses.replace(request, deadline_s=math.inf)):
        remedies.append(f"The shortest time is {quantity(fastest.value('time'), 's')}, on {fastest.label}.")
    if timely := [option for option in advice.options if option.broken_limits(request) == ["budget"]]:
        cheapest = min(timely, key=lambda option: option.price)
        remedies.append(f"A budget of {money(cheapest.price, advice.currency)} buys {cheapest.label}.")
    if hungry := [option for option in advice.options if option.broken_limits(request) == ["power cap"]]:
        leanest = min(hungry, key=lambda option: option.value("power"))
        remedies.append(f"A power cap of {quantity(leanest.value('power'), 'W')} allows {leanest.label}.")
    return [Headline(f"Buy nothing yet: no offer is{limits_text(advice)}."), Bullets(remedies)]


def break_even_sentences(advice: Advice) -> list[str]:
    sentences = [
        f"If {point.condition}: {point.winner.label if point.winner else 'no offer'}."
        for point in advice.break_evens
    ]
    for objective, option in advice.best_by_objective.items():
        if option and option is not advice.best and objective != "edp":
            sentences.append(f"If the aim were {AIMS[objective]}: {option.label}.")
    return sentences or ["No price or weight does, within a factor of 16."]


def lead_text(lead: Lead) -> str:
    first, last = map(digits, lead.gpu_speedups)
    if lead.first == lead.last:
        return f"{lead.workload}: the GPUs' speedup is {first} on {counted(lead.first, 'node')}."
    leader, other = ("GPU", "CPU") if lead.leader == "gpu" else ("CPU", "GPU")
    text = f"{lead.workload}: {leader} nodes lead from {lead.first} to {lead.last} nodes"
    if lead.changes:
        text = f"{lead.workload}: {leader} nodes lead at first" + "".join(
            f", {(other, leader)[i % 2]} nodes from {nodes} nodes" for i, nodes in enumerate(lead.changes)
        )
    return f"{text}. The GPUs' speedup goes from {first} on {lead.first} to {last} on {lead.last}."


def recommendation(advice: Advice, assumptions: list[str]) -> Section:
    if best := advice.best:
        blocks: list[Block] = [headline(best, advice.currency), figures_text(advice, best)]
        blocks += close_limits(advice, best)
        blocks += [rival_text(advice, best, advice.rival)] if advice.rival else []
        blocks.append(Section("What would change it", [Bullets(break_even_sentences(advice))]))
    else:
        blocks = nothing_fits(advice)
    if advice.leads:
        blocks.append(Section("GPUs or CPUs, node for node", [Bullets(list(map(lead_text, advice.leads)))]))
    if assumptions:
        blocks.append(Section("What it assumes", list(map(Note, assumptions))))
    return Section("Recommendation", blocks)
