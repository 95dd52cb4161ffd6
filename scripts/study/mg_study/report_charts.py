"""The plots of the report."""

import csv
import math
from collections.abc import Callable

import numpy as np

from .charts import COLOURS, GREY, PALETTE, Plot
from .comparison import BASELINES, Problem, Step, energy_gain, fastest, speedup
from .document import Chart
from .estimate import Estimate
from .fit import Array
from .grouping import group
from .plan import TRACE_FILE
from .results import Result, Workload, is_modelled


def count_label(problem: Problem) -> str:
    return "nodes" if problem.by_nodes else "cores or GPU ranks" if problem.on("gpu") else "cores"


def scaling_charts(problem: Problem) -> list[Chart]:
    curves = {device: problem.curve(device) for device in COLOURS}
    if max(map(len, curves.values())) < 2:
        return []
    measures: list[tuple[str, str, str, Callable[[Step], Estimate]]] = [
        ("Time", "seconds", "xy", lambda step: step.result.time_s),
        (
            "Scaled speedup" if problem.weak else "Speedup",
            "against the first point",
            "xy",
            lambda step: step.speedup,
        ),
        ("Parallel efficiency", "percent", "x", lambda step: step.efficiency.times(100)),
        ("Energy", "joules", "xy", lambda step: step.result.joules),
    ]
    charts = []
    for title, unit, log, value in measures:
        plot = Plot(title, count_label(problem), unit, log)
        relative = title not in ("Time", "Energy")
        for device, steps in curves.items():
            if len(steps) < 1 + relative:
                continue
            counts = [step.count for step in steps]
            modelled = [title == "Energy" and is_modelled(step.result) for step in steps]
            plot.series(device.upper(), COLOURS[device], counts, list(map(value, steps)), modelled)
            if relative:
                ideal = [100 if unit == "percent" else count / counts[0] for count in counts]
                plot.line("ideal", GREY, counts, ideal, ":")
        charts += plot.finish(ticks_at_points=True)
    return charts


def gpu_charts(problem: Problem) -> list[Chart]:
    steps = problem.curve("gpu")
    if len(steps) < 2:
        return []
    charts = []
    for title, gain in (("GPU speedup", speedup), ("GPU energy gain", energy_gain)):
        plot = Plot(title, "GPU nodes" if problem.by_nodes else "GPU ranks", "times", "xy")
        for i, name in enumerate(BASELINES):
            pairs = [(step, base) for step in steps if (base := problem.baselines(step.result)[i])]
            plot.series(
                f"against {name}",
                PALETTE[i],
                [step.count for step, _ in pairs],
                [gain(base, step.result) for step, base in pairs],
                [gain is energy_gain and is_modelled(base, step.result) for step, base in pairs],
            )
        charts += plot.finish(ticks_at_points=True)
    return charts


def variant_charts(problem: Problem) -> list[Chart]:
    charts = []
    for device in COLOURS:
        variants = group(problem.on(device), lambda result: result.setting.variant)
        if len(variants) < 2 or len(problem.curve(device)) < 2:
            continue
        plot = Plot(f"Variants on the {device.upper()}", count_label(problem), "seconds", "xy")
        for i, (name, results) in enumerate(variants.items()):
            counts = sorted(group(results, problem.count).items())
            plot.series(
                name or "default",
                PALETTE[i % len(PALETTE)],
                [c for c, _ in counts],
                [fastest(same).time_s for _, same in counts],
            )
        charts += plot.finish(ticks_at_points=True)
    return charts


def breakdown_charts(problem: Problem) -> list[Chart]:
    steps = [step for device in COLOURS for step in problem.curve(device)]
    steps = [step for step in steps if math.isfinite(step.result.recorded("time", "comm_s"))]
    if not any(step.result.setting.ranks > 1 for step in steps):
        return []
    names = [f"{step.count}\n{step.result.setting.device.upper()}" for step in steps]

    def layer(table: str, key: str, whole: Callable[[Result], float]) -> list[float]:
        return [float(np.nan_to_num(step.result.recorded(table, key))) / whole(step.result) for step in steps]

    shares = Plot(f"Where the time goes, by {count_label(problem)}", "", "percent of the solve")
    phases = {"compute": "compute_s", "MPI": "comm_s", "staging": "staging_s"}
    shares.stacks(
        names, {name: layer("time", key, lambda r: r.time_s.value / 100) for name, key in phases.items()}
    )
    routes = {"inside nodes": "intra_node_bytes", "between nodes": "inter_node_bytes"}
    sent = {name: layer("traffic", key, lambda _: 1) for name, key in routes.items()}
    if not any(map(any, sent.values())):
        return shares.finish()
    traffic = Plot(f"Bytes sent, by {count_label(problem)}", "", "bytes")
    traffic.stacks(names, sent)
    return shares.finish() + traffic.finish()


def read_power(result: Result) -> tuple[Array, dict[str, Array]] | None:
    """The first run's power over time, summed by origin."""
    run = result.runs[0]
    path = run.path.with_name(TRACE_FILE)
    times = np.linspace(0, run.time_s, 300)
    watts = {"measured": np.zeros_like(times), "modelled": np.zeros_like(times)}
    try:
        with path.open(newline="", encoding="utf-8") as stream:
            rows = [row for row in csv.DictReader(stream) if row["power_w"]]
        for (_, _, origin), part in group(
            rows, lambda row: (row["host"], row["part"], row["origin"])
        ).items():
            if len(part) < 2:  # the run ended before the second reading
                return None
            watts[origin] += np.interp(
                times, *([float(row[key]) for row in part] for key in ("time_s", "power_w"))
            )
    except (OSError, KeyError, ValueError, csv.Error):
        return None
    return times, watts


def power_chart(result: Result, title: str) -> list[Chart]:
    trace = read_power(result)
    if trace is None:
        return []
    times, watts = trace
    plot = Plot(f"Power of {title}", "seconds", "watts")
    if watts["measured"].any():
        plot.line("measured parts", COLOURS[result.setting.device], list(times), list(watts["measured"]))
    if watts["modelled"].any():
        plot.line(
            "with modelled parts" if watts["measured"].any() else "modelled",
            GREY,
            list(times),
            list(watts["measured"] + watts["modelled"]),
            "--",
        )
    return plot.finish()


def size_charts(workload: Workload) -> list[Chart]:
    """The fastest result at each size, for each device."""
    charts = []
    for title, unit in (("Time against size", "seconds"), ("Energy against size", "joules")):
        plot = Plot(title, "size, all axes multiplied", unit, "xy")
        for device, colour in COLOURS.items():
            strong = [r for r in workload.sound if r.setting.device == device and not r.setting.weak_size]
            sizes = sorted(group(strong, lambda result: math.prod(result.setting.size)).items())
            best = [fastest(results) for _, results in sizes]
            if len(best) > 1:
                values = [result.time_s if unit == "seconds" else result.joules for result in best]
                modelled = [unit == "joules" and is_modelled(result) for result in best]
                plot.series(device.upper(), colour, [size for size, _ in sizes], values, modelled)
        charts += plot.finish()
    return charts
