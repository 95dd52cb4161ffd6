"""What 'mg-study predict' says and writes."""

import dataclasses
import math
import statistics
from pathlib import Path

import numpy as np

from . import InputError
from .charts import COLOURS, GREY, PALETTE, Plot
from .comparison import scope_text
from .document import Block, Cell, Chart, Note, Section, Table, as_html, as_text, cell, phrase
from .exports import as_csv, interval_columns, setting_columns
from .files import Json, write_json, write_text
from .forecast import OBJECTIVES, Candidate, Crossover, Forecast, Question, choose, pareto_front, summarise
from .model import FEWEST_POINTS, Network
from .results import read_results
from .setting import size_text
from .table import suggest
from .words import counted, digits, percent

UNITS = {"time": "s", "energy": "J", "edp": "J s", "cost": "", "power": "W"}
COLUMNS = {
    "time": "time_s",
    "energy": "energy_j",
    "edp": "energy_time_js",
    "cost": "cost",
    "power": "power_w",
}
OTHER_NETWORKS = Network("ten times faster", 0.1, 10, True), Network("ten times slower", 10, 0.1, True)
DEVICE_OBJECTIVES = "time", "energy"


def candidate_row(candidate: Candidate, question: Question) -> Json:
    row = setting_columns(candidate.setting) | {"source": candidate.source}
    for objective, name in COLUMNS.items():
        row |= interval_columns(name, summarise(candidate.draws(objective)))
    row |= {"memory_bytes": candidate.memory_bytes, "gpu_memory_bytes": candidate.gpu_memory_bytes}
    return row | {"meets_limits": candidate.meets(question)}


def from_model(forecast: Forecast, candidate: Candidate, objective: str) -> bool:
    modelled_energy = any(result.origin != "measured" for result in forecast.results)
    return candidate.source != "observed" or (modelled_energy and objective != "time")


def recommendation(forecast: Forecast, objective: str) -> str:
    title, question = f"Best for {OBJECTIVES[objective]}", forecast.question
    choice = choose(forecast.candidates, objective, question)
    if choice is None:
        if not any(math.isfinite(candidate.value(objective)) for candidate in forecast.candidates):
            return (
                f"{title}: unknown, since the records hold no "
                f"{'prices' if objective == 'cost' else 'complete energy'}; run with a cluster file."
            )
        return f"{title}: no candidate is known to meet the limits; relax them, or try more --nodes."
    best = choice.best
    figure = phrase(summarise(best.draws(objective)), UNITS[objective], from_model(forecast, best, objective))
    text = f"{title}: {best.setting.label}, with {figure}, {best.source}."
    if choice.rivals:
        more = f" and {len(choice.rivals) - 1} more" * (len(choice.rivals) > 1)
        text += f" Too close to call against {choice.rivals[0].setting.label}{more}."
    if choice.best_within_range:
        text += f" Within the measured range: {choice.best_within_range.setting.label}."
    for name, key, limit in (
        ("deadline", "time", question.deadline_s),
        ("power cap", "power", question.power_cap_w),
    ):
        if summarise(best.draws(key)).high > limit:
            text += f" Its interval reaches past the {name}."
    return text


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
            span = f"from {forecast.nodes[0]} to {forecast.nodes[-1]} nodes"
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
            else f"No count of CPU nodes up to {forecast.nodes[-1]} matches one GPU node's time."
        )
    return blocks


def candidate_table(caption: str, candidates: list[Candidate], forecast: Forecast) -> Table:
    rows: list[list[Cell | str]] = []
    for candidate in candidates:
        predicted = candidate.source != "observed"
        row: list[Cell | str] = [candidate.setting.label]
        for key in ("time", "energy", "power", "cost"):
            row.append(
                cell(
                    summarise(candidate.draws(key)),
                    UNITS[key],
                    from_model(forecast, candidate, key),
                )
            )
        row += [
            cell(amount, "B", predicted) for amount in (candidate.memory_bytes, candidate.gpu_memory_bytes)
        ]
        rows.append([*row, candidate.source, "" if candidate.meets(forecast.question) else "not met"])
    header = ["Setting", "Time", "Energy", "Power", "Cost", "Node memory", "GPU memory", "Source", "Limits"]
    return Table(caption, header, rows)


def networks_of(forecast: Forecast) -> list[Network]:
    known = any(model.time.knows_network for model in forecast.models.values())
    for network in forecast.question.networks:
        counts_traffic = any(math.isfinite(model.time.traffic()[0]) for model in forecast.models.values())
        if network.relative and not known:
            raise InputError(
                f"--network: {forecast.workload.name} has no model from several nodes to scale; give "
                "the network's own figures, as in 2us,100gbit"
            )
        if not network.relative and not counts_traffic:
            raise InputError(
                f"--network: {forecast.workload.name} has no model with counted messages; give "
                "factors on the measured network, as in 0.5x,4x"
            )
    return list(forecast.question.networks or OTHER_NETWORKS * known)


def network_table(forecast: Forecast) -> Table:
    rows: list[list[Cell | str]] = []
    networks = networks_of(forecast)
    for network in [None, *networks] if networks else []:
        choice = choose(forecast.under(network), "time", forecast.question)
        if choice:
            turns = ", ".join(
                f"{c.winner.upper()} from {c.nodes} nodes" for c in forecast.crossovers("time", network)
            )
            time = cell(summarise(choice.best.time), "s", choice.best.source != "observed")
            rows.append(
                [
                    network.title if network else "as measured",
                    choice.best.setting.label,
                    time,
                    choice.best.source,
                    turns,
                ]
            )
    return Table("Another network", ["Network", "Fastest setting", "Time", "Source", "Lead changes"], rows)


def model_table(forecast: Forecast) -> Table:
    rows: list[list[Cell | str]] = []
    for (device, variant), model in forecast.models.items():
        largest = max(forecast.settings((device, variant), forecast.nodes), key=lambda setting: setting.units)
        parts = {
            name: float(part[0, 0])
            for name, part in model.time.fit.parts(model.time.terms([largest])).items()
        }
        terms = ", ".join(
            f"{name} {percent(part / sum(parts.values()))}" for name, part in parts.items() if part > 0
        )
        rows.append([largest.label, Cell(str(len(model.results))), Cell(digits(model.time.exponent)), terms])
    return Table("The time models", ["At", "Points", "Work grows as size to the", "Shares of the time"], rows)


def forecast_charts(forecast: Forecast, front: list[Candidate]) -> list[Chart]:
    plot = Plot("Energy against time", "seconds", "joules", "xy")
    for device, colour in COLOURS.items():
        own = [candidate for candidate in forecast.candidates if candidate.setting.device == device]
        energies = [summarise(candidate.draws("energy")) for candidate in own]
        plot.series(
            device.upper(),
            colour,
            [c.value("time") for c in own],
            energies,
            [c.source != "observed" for c in own],
            joined=False,
        )
    if len(front) > 1:
        plot.line(
            "Pareto front", GREY, [c.value("time") for c in front], [c.value("energy") for c in front], ":"
        )
    charts, nodes = plot.finish(), forecast.node_grid
    for objective in DEVICE_OBJECTIVES if len(nodes) > 1 else ():
        plot = Plot(f"Predicted {objective}", "nodes", "seconds" if objective == "time" else "joules", "xy")
        for device, colour in COLOURS.items():
            if (draws := forecast.envelope(device, objective, nodes)) is not None:
                plot.band(device.upper(), colour, nodes, [summarise(column) for column in draws.T])
        if plot.legend:
            plot.shade_beyond(max(result.setting.nodes for result in forecast.results), nodes[-1])
        charts += plot.finish()
    plot = Plot("Model against measurement", "measured seconds", "modelled seconds", "xy")
    for i, ((device, variant), model) in enumerate(forecast.models.items()):
        actual = [result.time_s.value for result in model.results]
        fitted = model.time.predict([result.setting for result in model.results])
        plot.series(
            f"{device.upper()} {variant}",
            PALETTE[i % len(PALETTE)],
            actual,
            [summarise(c) for c in fitted.T],
            [True] * len(actual),
            joined=False,
        )
        plot.line("equal", GREY, sorted(actual), sorted(actual), ":")
    return charts + plot.finish()


def caveats(forecast: Forecast, held_out: dict[str, list[float]]) -> list[Block]:
    errors = [
        f"{percent(statistics.median(e))} over held-out {axis} (worst {percent(max(e))})"
        for axis, e in held_out.items()
    ]
    notes = [
        f"Median error of predicted times: {'; '.join(errors)}."
        if errors
        else "There are too few points to hold any out, so the error of predictions is unknown."
    ]
    if thin := [" ".join(filter(None, key)) for key in forecast.families if key not in forecast.models]:
        notes.append(
            f"No model for {', '.join(thin)}, which needs {FEWEST_POINTS} settings; only "
            "measurements are used."
        )
    if forecast.nodes[-1] > 1 and not all(model.time.knows_network for model in forecast.models.values()):
        notes.append(
            "Where all runs were on one node, more nodes cost no network time unless --network gives figures."
        )
    if left_out := len(forecast.workload.sound) - len(forecast.usable):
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


def explain(forecast: Forecast) -> tuple[Section, Json]:
    question, held_out = forecast.question, forecast.held_out()
    front = pareto_front([candidate for candidate in forecast.candidates if candidate.meets(question)])
    blocks: list[Block] = [recommendation(forecast, objective) for objective in question.objectives]
    if not forecast.candidates:
        blocks = ["Nothing can be said of this size and these nodes."]
    blocks += [*device_blocks(forecast), *caveats(forecast, held_out), forecast_charts(forecast, front)]
    blocks += [candidate_table("Pareto front of time and energy", front, forecast), network_table(forecast)]
    everything = candidate_table(
        "All candidates", sorted(forecast.candidates, key=lambda c: c.value("time")), forecast
    )
    blocks.append(Section("Models and candidates", [model_table(forecast), everything], folded=True))

    choices = {
        objective: choose(forecast.candidates, objective, question) for objective in question.objectives
    }
    data = {
        "workload": forecast.workload.name,
        "size": size_text(forecast.size),
        "best": {
            objective: choice
            and candidate_row(choice.best, question) | {"too_close_to_call": bool(choice.rivals)}
            for objective, choice in choices.items()
        },
        "pareto_front": [candidate_row(candidate, question) for candidate in front],
        "crossovers": [
            dataclasses.asdict(c) for objective in DEVICE_OBJECTIVES for c in forecast.crossovers(objective)
        ],
        "held_out": {
            axis: {"points": len(e), "median_error": statistics.median(e), "worst_error": max(e)}
            for axis, e in held_out.items()
        },
    }
    title = forecast.workload.name + (f" at size {size_text(forecast.size)}" if forecast.size else "")
    return Section(title, blocks), data


def without_nan(value: object) -> object:
    if isinstance(value, dict):
        return {key: without_nan(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(without_nan, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_prediction(folder: Path, name: str | None, question: Question) -> str:
    """Returns the advice as text."""
    study = read_results(folder)
    workloads = [workload for workload in study.workloads if name in (None, workload.name)]
    if not workloads:
        raise InputError(
            f"--workload: unknown name; {suggest(name or '', [w.name for w in study.workloads])}"
        )
    workloads = [workload for workload in workloads if workload.sound]
    if not workloads:
        raise InputError(f"{folder}: the answers of all runs disagree, so there is nothing to fit")
    with np.errstate(invalid="ignore"):  # NaN stands for what is not known
        forecasts = [Forecast(workload, question) for workload in workloads]
        sections, data = zip(*map(explain, forecasts), strict=True)
        rows = [
            candidate_row(candidate, question) for forecast in forecasts for candidate in forecast.candidates
        ]
    key = Section(
        "How to read this",
        [
            "Ranges are 95% intervals. Figures from a model stand in italics after ≈, and in plots "
            "as hollow points and dashes."
        ],
    )
    write_text(folder / "prediction.html", as_html(f"{study.name}: prediction", [*sections, key]))
    write_text(folder / "prediction.csv", as_csv(rows))
    write_json(folder / "prediction.json", {"format": 1, "workloads": without_nan(list(data))})
    return "\n".join(map(as_text, sections))
