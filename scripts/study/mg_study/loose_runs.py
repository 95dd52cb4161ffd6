"""Without a plan, the records alone must say which runs are repeats, and which may be compared."""

import dataclasses
import os
import re
import shlex
from collections.abc import Sequence

from .grouping import group
from .runs import Run

# These change how a driver solves a problem, not the problem.
TUNING_KEYS = "iteration", "split", "depth", "overlap", "transport", "simd"
LAYOUT_FIELDS = "threads", "ranks", "nodes", "units", "device"


def full_paths(paths: Sequence[str]) -> list[str]:
    """A record does not know its working folder. A relative path is taken for the one absolute path that ends
    in it, if there is just one."""
    plain = [path and os.path.normpath(path) for path in paths]
    absolute = set(filter(os.path.isabs, plain))
    full = {}
    for path in set(plain) - absolute:
        tail = "/" + re.sub(r"^(\.\./)+", "", path)
        if len(matches := [other for other in absolute if other.endswith(tail)]) == 1:
            full[path] = matches[0]
    return [full.get(path, path) for path in plain]


def separate_inputs(runs: list[Run]) -> None:
    """For the runs of one driver."""
    inputs = full_paths([str(run.config.get("input") or "") for run in runs])
    if len(set(inputs)) > 1:
        for run, path in zip(runs, inputs, strict=True):
            run.setting = dataclasses.replace(run.setting, workload=f"{run.setting.workload} {path}".rstrip())


def size_by_work(runs: list[Run]) -> None:
    """For the runs of one workload. Where records give no size, differing work tells the problems apart."""
    sizeless = [run for run in runs if not run.setting.size]
    amounts = [run.value("work", "amount") for run in sizeless]
    if amounts and all(amount >= 1 for amount in amounts) and max(amounts) > 1.1 * min(amounts):
        for run, amount in zip(sizeless, amounts, strict=True):
            run.setting = dataclasses.replace(run.setting, size=(round(amount),))


def general_words(words: Sequence[str], runs: Sequence[Run]) -> list[str]:
    """For one place in the commands of several runs. A word that only follows the layout, as in -j4, or the
    size, gives way to a placeholder."""
    if len(set(words)) > 1:
        pairs = list(zip(words, runs, strict=True))
        for name in LAYOUT_FIELDS:
            matches = [
                re.fullmatch(rf"(|-[A-Za-z]+|.*=){getattr(run.setting, name)}", word) for word, run in pairs
            ]
            if all(matches) and len(flags := {match[1] for match in matches if match}) == 1:
                return [f"{flags.pop()}{{{name}}}"] * len(words)
        if len({(word, run.setting.size) for word, run in pairs}) == len({run.setting.size for run in runs}):
            return ["{size}"] * len(words)
    return list(map(shlex.quote, words))


def separate_commands(runs: list[Run]) -> None:
    """For the runs of one foreign program. Other commands may be compared only if all state their work."""
    programs = full_paths([run.command[0] for run in runs])
    commands = [(run, [program, *run.command[1:]]) for run, program in zip(runs, programs, strict=True)]
    named: list[tuple[Run, str]] = []
    for alike in group(commands, lambda pair: (pair[1][0], len(pair[1]))).values():
        members, lines = zip(*alike, strict=True)
        places = [general_words(words, members) for words in zip(*lines, strict=True)]
        named += zip(members, map(" ".join, zip(*places, strict=True)), strict=True)
    if len({name for _, name in named}) == 1:
        return
    comparable = all(run.value("work", "amount") >= 1 for run in runs)
    for run, name in named:
        if comparable:
            add_to_variant(run, name)
        else:
            run.setting = dataclasses.replace(run.setting, workload=name)


def separate_tunings(runs: list[Run]) -> None:
    """For the runs of one setting."""
    for key in TUNING_KEYS:
        if len({str(run.config[key]) for run in runs if key in run.config}) > 1:
            for run in runs:
                add_to_variant(run, f"{key} {run.config.get(key, 'unknown')}")


def add_to_variant(run: Run, words: str) -> None:
    run.setting = dataclasses.replace(run.setting, variant=f"{run.setting.variant} {words}".lstrip())


def tell_apart(runs: list[Run]) -> None:
    """Refines the settings, until only repeats share one."""

    def workloads(members: list[Run]) -> list[list[Run]]:
        return list(group(members, lambda run: run.setting.workload).values())

    for members in workloads([run for run in runs if not run.command]):
        separate_inputs(members)
    for members in workloads(runs):
        size_by_work(members)
    for members in workloads([run for run in runs if run.command]):
        separate_commands(members)
    for members in group(runs, lambda run: (run.setting, run.basis)).values():
        separate_tunings(members)
