"""The workloads to advise on, each with the runs that speak for it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ..common import InputError
from ..common.setting import DEVICES, size_text
from ..common.toml_file import suggest
from ..results.comparison import fastest, problems_of
from ..results.machines import Machine, workload_names
from ..results.platforms import models_of
from ..results.result import Result
from .evidence import DRIVERS, Evidence, work_of
from .request import Request
from .roofline import PURE_LOADS, Load, stated_load
from .shipped import shipped_machines
from .traffic import Traffic, counted_traffic

# A driver's rate of work is taken to hold for other inputs, but not across these.
RATE_KEYS = "precision", "method"


@dataclass(frozen=True)
class MixEntry:
    """A workload of the mix."""

    name: str
    weight: float
    problem: Result
    evidence: dict[str, Evidence]  # by device


def chosen_problem(machines: list[Machine], name: str, request: Request) -> Result:
    workloads = [workload for machine in machines if (workload := machine.workload(name))]
    problems = [problem for workload in workloads for problem in problems_of(workload)]
    asked = [r for problem in problems for r in problem.results if r.setting.size in request.sizes]
    largest = max((result.setting.size for result in problems[0].results), key=math.prod)
    return asked[0] if asked else fastest([r for r in problems[0].results if r.setting.size == largest])


def own_results(
    machines: list[Machine], name: str, problem: Result
) -> Iterator[tuple[Machine, list[Result]]]:
    for machine in machines:
        if workload := machine.workload(name):
            yield machine, [r for r in workload.valid if r.runs[0].problem == problem.runs[0].problem]


def shipped_results(problem: Result, keys: tuple[str, ...]) -> Iterator[tuple[Machine, list[Result]]]:
    """Those of the same driver, whose `config` agrees in the keys."""
    run = problem.runs[0]
    for machine in shipped_machines() if run.record["driver"] in DRIVERS else []:
        if workload := machine.workload(run.record["driver"]):
            config = workload.valid[0].runs[0].config
            if all(config.get(key) == run.config.get(key) for key in keys):
                yield machine, workload.valid


def find_evidence(machines: list[Machine], name: str, device: str, problem: Result) -> Evidence | None:
    """From the first machine that ran the problem on that device, or else from the shipped records."""
    for machine, results in own_results(machines, name, problem):
        results = [result for result in results if result.setting.device == device]
        if any(result.setting.size == problem.setting.size for result in results):
            return Evidence(name, device, problem, machine, results, borrowed=False)
    if work_of(problem) > 0 and problem.setting.size:
        for machine, results in shipped_results(problem, RATE_KEYS):
            if results := [result for result in results if result.setting.device == device]:
                return Evidence(name, device, problem, machine, results, borrowed=True)
    return None


def find_load(evidence: Evidence, request: Request) -> Load | None:
    """As the user states it; or else a driver's shipped one, from the same model of hardware if possible."""
    if evidence.name in request.bottlenecks:
        return PURE_LOADS[request.bottlenecks[evidence.name]]
    driver = evidence.problem.runs[0].record["driver"]
    if own := stated_load(evidence.machine, driver if evidence.borrowed else evidence.name, evidence.device):
        return own
    model, other = models_of(evidence.reference.runs[0]), None
    for machine, results in shipped_results(evidence.problem, RATE_KEYS):
        if load := stated_load(machine, driver, evidence.device):
            if any(models_of(result.runs[0]) == model for result in results):
                return load
            other = other or Load(load.memory, load.compute)
    return other


def find_traffic(machines: list[Machine], evidence: Evidence) -> Traffic | None:
    """The same device's runs come first, and the user's before the shipped ones."""
    problem = evidence.problem
    sources = [*own_results(machines, evidence.name, problem)]
    if work_of(problem) > 0 and problem.setting.size:
        sources += shipped_results(problem, RATE_KEYS)
    for _, results in sources:
        on_device = [result for result in results if result.setting.device == evidence.device]
        if traffic := counted_traffic(on_device, problem) or counted_traffic(results, problem):
            return traffic
    return None


def read_mix(machines: list[Machine], request: Request) -> list[MixEntry]:
    names = workload_names(machines)
    for flag, given in (("--weight", request.weights), ("--bottleneck", request.bottlenecks)):
        for name in given.keys() - set(names):
            raise InputError(f"{flag}: there is no workload '{name}'; {suggest(name, names)}")
    jobs = []
    for name in (name for name in names if request.weights.get(name, 1) > 0):
        problem = chosen_problem(machines, name, request)
        found = list(filter(None, (find_evidence(machines, name, device, problem) for device in DEVICES)))
        for evidence in found:
            evidence.load, evidence.traffic = find_load(evidence, request), find_traffic(machines, evidence)
        jobs.append(MixEntry(name, request.weights.get(name, 1), problem, {e.device: e for e in found}))
    if not jobs:
        raise InputError("no workload is left: all have the weight 0, or answers that disagree")
    for size in set(request.sizes) - {job.problem.setting.size for job in jobs}:
        raise InputError(f"--size: no workload ran at {size_text(size)}; give one measured size for each")
    return jobs
