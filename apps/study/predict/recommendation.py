"""The answer to a question of 'mg-study predict' in sentences, with what it rests on."""

import math
import statistics

from ..common.grouping import group
from ..common.setting import Setting
from ..common.words import counted, percent
from ..output.document import Block, Note, phrase
from ..results.comparison import scope_text
from .candidates import UNITS, choose, summarise
from .forecast import DEVICE_OBJECTIVES, Crossover, Forecast
from .question import OBJECTIVES, Network


def one_of(setting: Setting, count: int) -> str:
    return setting.label + f" and {count - 1} more" * (count > 1)


def recommendation(forecast: Forecast, objective: str) -> str:
    title, question = f"Best for {OBJECTIVES[objective]}", forecast.question
    choice = choose(forecast.candidates, objective, question)
    if choice is None:
        if not any(math.isfinite(candidate.value(objective)) for candidate in forecast.candidates):
            lacking = "prices" if objective == "cost" else "complete energy"
            return f"{title}: unknown, since the records hold no {lacking}; run with a cluster file."
        return f"{title}: no candidate is known to meet the limits; relax them, or try more --nodes."
    best = choice.best
    figure = phrase(best.estimate(objective), UNITS[objective], forecast.is_modelled(best, objective))
    text = f"{title}: {best.setting.label}, with {figure}, {best.source}."
    if choice.tied:
        text += f" Too close to call against {one_of(choice.tied[0].setting, len(choice.tied))}."
    if choice.best_within_range:
        text += f" Within the measured range: {choice.best_within_range.setting.label}."
    for name, key, limit in (
        ("deadline", "time", question.deadline_s),
        ("power cap", "power", question.power_cap_w),
    ):
        if best.estimate(key).high > limit:
            text += f" Its interval reaches past the {name}."
    return text


def network_recommendation(forecast: Forecast, network: Network) -> list[Block]:
    choice = choose(forecast.under(network), "time", forecast.question)
    if not choice:
        return []
    best = choice.best
    seconds = phrase(best.estimate("time"), "s", not best.observed)
    return [
        f"Best for time on the network {network.title}: {best.setting.label}, with {seconds}, {best.source}."
    ]


def refusals(forecast: Forecast) -> list[Block]:
    """One sentence for each device and variant, on the largest setting that is left out."""
    blocks: list[Block] = []
    for settings in group(forecast.refused, lambda setting: (setting.device, setting.variant)).values():
        largest = max(settings, key=lambda setting: (setting.nodes, setting.units))
        blocks.append(f"No prediction for {one_of(largest, len(settings))}: {forecast.refused[largest]}.")
    return blocks


def crossover_text(crossover: Crossover) -> str:
    text = (
        f"{crossover.winner.upper()} nodes take the lead in {crossover.objective} at {crossover.nodes} nodes"
    )
    if crossover.low < crossover.high:
        text += f" ({crossover.low:.0f} to {crossover.high:.0f})"
    text += ", extrapolated" * crossover.extrapolated
    return text + ("." if crossover.confidence >= 0.95 else "; whether they do at all is too close to call.")


def device_blocks(forecast: Forecast) -> list[Block]:
    blocks: list[Block] = []
    for objective in DEVICE_OBJECTIVES:
        lead = forecast.gpu_lead(objective)
        if crossovers := forecast.crossovers(objective):
            blocks += map(crossover_text, crossovers)
        elif lead is not None:
            span = f"from {forecast.node_grid[0]} to {forecast.node_grid[-1]} nodes"
            close = [
                n for n, draws in zip(forecast.node_grid, lead.T, strict=True) if summarise(draws).may_be(1)
            ]
            text = f"{'GPU' if lead[0, 0] > 1 else 'CPU'} nodes lead in {objective} {span}"
            blocks.append(text + (f"; too close to call from {close[0]} to {close[-1]}." if close else "."))
    cpu, gpu = forecast.envelope("cpu", "time", forecast.node_grid), forecast.envelope("gpu", "time", [1])
    if cpu is not None and gpu is not None and len(forecast.node_grid) > 1:
        enough = [n for n, seconds in zip(forecast.node_grid, cpu[0], strict=True) if seconds <= gpu[0, 0]]
        blocks.append(
            f"It takes {counted(enough[0], 'CPU node')} to match one GPU node's time."
            if enough
            else f"No count of CPU nodes up to {forecast.node_grid[-1]} matches one GPU node's time."
        )
    return blocks


def caveats(forecast: Forecast) -> list[Block]:
    errors = [
        f"{percent(statistics.median(e))} over held-out {axis} (worst {percent(max(e))})"
        for axis, e in forecast.held_out.items()
    ]
    notes = [
        f"Median error of predicted times: {'; '.join(errors)}."
        if errors
        else "There are too few points to hold any out, so the error of predictions is unknown."
    ]
    if left_out := len(forecast.workload.valid) - len(forecast.usable):
        notes.append(
            f"Left out: {counted(left_out, 'setting')} oversubscribed or on a shared GPU; "
            "--include-marked uses them."
        )
    elif marks := sorted({mark for result in forecast.results for mark in result.marks}):
        notes.append(f"The models rest on runs marked {', '.join(marks)}.")
    if others := len(forecast.usable) - len(forecast.results):
        notes.append(
            f"Left out: {counted(others, 'setting')} of another problem, as with other iterations or "
            "precision; --size chooses the problem."
        )
    if powered := [
        result for result in forecast.results if result.joules.known and result.scope == forecast.scope
    ]:
        origins = " or ".join(sorted({result.origin for result in powered}))
        notes.append(f"Energy rests on figures that are {origins}. It covers {scope_text(powered[0])}.")
    return [Note(note) for note in notes]
