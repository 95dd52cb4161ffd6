"""The answer to a study's question, in a few sentences, from measurements alone."""

import math

from .comparison import Problem, energy_gain, fastest, problems_of, scope_text, speedup
from .document import Block, Note, Section, phrase
from .estimate import Estimate
from .results import Result, Study, Workload, group
from .setting import size_text
from .words import counted, digits, percent, quantity

WORTHWHILE_EFFICIENCY = 0.7


def origin_text(result: Result) -> str:
    return (
        f"{percent(result.measured_share)} measured" if result.origin == "partly modelled" else result.origin
    )


def winner(gain: Estimate, title: str) -> str:
    """`gain` is the CPU's figure over the GPU's."""
    if gain.may_be(1):
        return f"too close to call for {title}"
    return f"the {'GPU' if gain.value > 1 else 'CPU'} wins on {title}"


def device_verdict(problem: Problem) -> list[Block]:
    """On the most nodes that both devices ran on; else between the fastest of each."""
    pairs = [(problem.baselines(step.result)[2], step.result) for step in problem.curve("gpu")]
    equal = [(cpu, gpu) for cpu, gpu in pairs if cpu]
    if not equal and (problem.weak or not pairs or not problem.on("cpu")):
        return []
    cpu, gpu = fastest(problem.on("cpu")), fastest(problem.on("gpu"))
    if equal:
        cpu, gpu = max(equal, key=lambda pair: (pair[1].setting.nodes, -pair[1].time_s.value))
    faster, leaner = speedup(cpu, gpu), energy_gain(cpu, gpu)
    calls = " and ".join([winner(faster, "time"), *[winner(leaner, "energy")] * leaner.known])
    calls = (
        calls.replace("on time and the GPU wins on", "on time and")
        if min(faster.value, leaner.value) > 1
        else calls
    )
    text = f"{calls[0].upper()}{calls[1:]}. {gpu.label} against {cpu.label}: speedup {phrase(faster)}"
    if leaner.known:
        text += (
            f", energy gain {phrase(leaner)}. The CPU's energy is {origin_text(cpu)}, the GPU's "
            f"{origin_text(gpu)}."
        )
    elif cpu.joules.known and gpu.joules.known:
        text += (
            ". The energies cover different things, so there is no gain to give; use one cluster file "
            "for both."
        )
    else:
        text += ". Energy is incomplete; mg-monitor --sensors says why, and a cluster file fills the gaps."
    leads = [speedup(*pair).value > 1 for pair in equal]
    for i in range(1, len(equal)):
        if problem.by_nodes and leads[i] != leads[i - 1]:
            text += (
                f" The {'GPU' if leads[i] else 'CPU'} takes the lead between "
                f"{equal[i - 1][1].setting.nodes} and {equal[i][1].setting.nodes} nodes."
            )
    return [text]


def best_verdict(problem: Problem) -> list[Block]:
    if problem.weak:
        return []
    best = fastest(problem.results)
    rivals = [r for r in problem.results if r is not best and speedup(r, best).may_be(1)]
    text = f"Fastest at {problem.title}: {best.label}, in {phrase(best.time_s, 's')}"
    text += f"; too close to call against {fastest(rivals).label}." if rivals else "."
    known = [result for result in problem.results if result.joules.known]
    if known and len({result.scope for result in known}) == 1:
        lean = min(known, key=lambda result: result.joules.value)
        text += (
            f" Least energy: {'the same' if lean is best else lean.label}, with "
            f"{quantity(lean.joules.value, 'J')}, {origin_text(lean)}."
        )
    return [text]


def scaling_verdict(problem: Problem) -> list[Block]:
    sentences = []
    for device in ("cpu", "gpu"):
        steps = problem.curve(device)
        if len(steps) < 2:
            continue
        noun = "node" if problem.by_nodes else "core" if device == "cpu" else "rank"
        text = (
            f"{'Weak' if problem.weak else 'Strong'} scaling on the {device.upper()} from "
            f"{steps[0].count} to {steps[-1].count} {noun}s is {percent(steps[-1].efficiency.value)} "
            "efficient"
        )
        worthwhile = [step for step in steps if step.efficiency.value >= WORTHWHILE_EFFICIENCY][-1]
        if worthwhile is not steps[-1]:
            text += (
                f"; the most that reaches {percent(WORTHWHILE_EFFICIENCY)} is "
                f"{counted(worthwhile.count, noun)}"
            )
        sentences.append(text + ".")
    return [" ".join(sentences)] if sentences else []


def peak_verdict(workload: Workload) -> list[Block]:
    """A GPU may need a larger problem than a CPU has time for. Rates can still be compared."""
    peaks = {}
    for device, results in group(workload.sound, lambda result: result.setting.device).items():
        largest = max(math.prod(result.setting.size) for result in results)
        peaks[device] = fastest([result for result in results if math.prod(result.setting.size) == largest])
    if (
        len({peak.setting.size for peak in peaks.values()}) < 2
        or len({(p.basis, p.scope) for p in peaks.values()}) > 1
    ):
        return []
    clauses = [
        f"{peak.label} at {size_text(peak.setting.size)}, "
        f"{quantity(peak.recorded('work', 'per_s'), workload.work_unit + '/s')}"
        + f" and {quantity(peak.work_per_joule.value, workload.work_unit + '/J')} ({origin_text(peak)})"
        * peak.joules.known
        for peak in peaks.values()
        if peak.recorded("work", "per_s") > 0
    ]
    return [f"At each device's largest size: {'; '.join(clauses)}."] if clauses else []


def figure_verdict(workload: Workload) -> list[Block]:
    blocks: list[Block] = []
    for name, unit in workload.figure_units.items():
        results = [result for result in workload.sound if result.figure(name).known]
        if not results:
            continue
        top = max(results, key=lambda result: result.figure(name).value)
        text = f"Highest {name}: {phrase(top.figure(name))} {unit}".rstrip() + f", on {top.label}."
        if powered := [result for result in results if result.joules.known]:
            top = max(powered, key=lambda result: result.figure_per_watt(name).value)
            text += (
                f" Most for the power: {digits(top.figure_per_watt(name).value)} {unit or name} per watt "
                f"({origin_text(top)}), on {top.label}."
            )
        blocks.append(text)
    return blocks


def verdict(study: Study) -> Section:
    section = Section("Verdict")
    for workload in study.workloads:
        problems = problems_of(workload)
        blocks = device_verdict(problems[0]) + best_verdict(problems[0]) + scaling_verdict(problems[0])
        weak = [problem for problem in problems[1:] if problem.weak and not problems[0].weak]
        blocks += (
            (scaling_verdict(weak[0]) if weak else []) + peak_verdict(workload) + figure_verdict(workload)
        )
        if flagged := sum(run.disagrees for result in workload.results for run in result.runs):
            blocks.append(
                f"Warning: the answer of {counted(flagged, 'run')} disagrees with the others, so no "
                "speedup uses it."
            )
        section.blocks.append(Section(workload.name, blocks))
    results = [result for workload in study.workloads for result in workload.sound]
    for scope in dict.fromkeys(scope_text(result) for result in results if result.joules.known):
        section.blocks.append(Note(f"Energy covers {scope}."))
    if any(len(result.runs) == 1 for result in results):
        section.blocks.append(
            Note("Settings that ran once have no interval, so a close call may go unnoticed.")
        )
    if study.gaps:
        section.blocks.append(
            Note(f"Warning: {counted(len(study.gaps), 'gap')} in the study, such as {study.gaps[0]}.")
        )
    return section
