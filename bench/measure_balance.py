#!/usr/bin/env python3
"""Reproduces the tables of docs/performance/balance.md, on a node with 16 cores and a GPU."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from runs import (
    SOURCE,
    Record,
    Rows,
    busy_core,
    driver,
    median_records,
    medians,
    mpirun,
    output_of,
    print_table,
    solve_s,
)

ASIAN = SOURCE / "examples/pricer/asian.json"
RIVER = SOURCE / "examples/multisplit/river.toml"
PLUME = SOURCE / "examples/multisplit/diurnal-3d.toml"


def jacobi(side: int, sweeps: int) -> list[object]:
    return ["jacobi", "--size", f"{side}x{side}", "--iterations", sweeps]


def pricer(paths: float) -> list[object]:
    return ["pricer", ASIAN, "--variance-reduction", "none", "--paths", int(paths)]


def transport(size: str, case: Path = PLUME) -> list[object]:
    return ["multisplit", case, "--size", size]


def title(job: list[object]) -> str:
    return " ".join(word.name if isinstance(word, Path) else str(word) for word in job)


def command(job: list[object], *flags: object) -> list[str]:
    return driver(str(job[0]), *job[1:], *flags)


def unequal_rows(jobs: list[list[object]], repeats: int) -> Rows:
    """12 threads beside 3, against each of them alone."""
    for job in jobs:

        def pair(split: str, job: list[object] = job) -> list[str]:
            return mpirun(
                *(command(job, "--device", "cpu", "--threads", n, "--split", split) for n in (12, 3))
            )

        alone = [command(job, "--device", "cpu", "--threads", threads) for threads in (12, 3)]
        large, small, even, calibrated = median_records([*alone, pair("even"), pair("calibrated")], repeats)
        yield [
            title(job),
            f"{calibrated['placement'][0]['share']:.2f}",
            f"{solve_s(calibrated):.2f}",
            f"{(1 / solve_s(calibrated)) / (1 / solve_s(large) + 1 / solve_s(small)):.2f}",
            f"{solve_s(even) / solve_s(calibrated):.2f}",
            f"{calibrated['balance']['predicted_s'] / solve_s(calibrated):.2f}",
        ]


def hybrid_rows(jobs: list[tuple[list[object], list[str]]], repeats: int) -> Rows:
    """Each job comes with the single devices that can run it. Only the better of them is timed again."""
    for job, devices in jobs:
        seconds = {device: solve_s(output_of(command(job, "--device", device))) for device in devices}
        better = min(seconds, key=lambda device: seconds[device])
        commands = [command(job, "--device", better), mpirun(*[command(job, "--device", "hybrid")] * 2)]
        single, hybrid = median_records(commands, repeats)
        seconds[better] = solve_s(single)
        yield [
            title(job),
            *(f"{seconds[device]:.4g}" if device in seconds else "-" for device in ("cpu", "gpu")),
            f"{solve_s(hybrid):.4g}",
            f"{solve_s(hybrid) / min(seconds.values()):.3f}",
            f"{hybrid['placement'][0]['share']:.3f}",
            f"{hybrid['balance']['calibration_s']:.1f}",
        ]


def slowed_run(job: list[object], split: str, delay_s: float | None) -> Record:
    """Two ranks on a core each. That long into the solve, a rival takes half of the second one's core."""
    cores = sorted(os.sched_getaffinity(0))[-2:]
    rank = [word for word in command(job, "--device", "cpu", "--split", split) if word != "--quiet"]
    launch = mpirun(*(["taskset", "-c", str(core), *rank] for core in cores))
    with subprocess.Popen(launch, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stderr is not None
        while (line := run.stderr.readline()) and not line.startswith(b"rank "):
            pass  # the placement is printed as the solve begins
        if delay_s is None:
            output = run.communicate()[0]
        else:
            time.sleep(delay_s)
            with busy_core(cores[1]):
                output = run.communicate()[0]
    record: Record = json.loads(output)
    return record


def slowed_rows(paths: float, repeats: int) -> Rows:
    """Ideally, the second half of the work runs at three quarters of the speed."""
    job = pricer(paths)
    half_s = solve_s(slowed_run(job, "even", None)) / 2
    cases = [("even", None), ("even", half_s), ("dynamic", half_s)]
    calm, *slowed = medians([partial(slowed_run, job, *case) for case in cases], repeats)
    ideal_s = half_s + (solve_s(calm) - half_s) / 0.75
    for record in slowed:
        seconds = solve_s(record)
        yield [record["config"]["split"], f"{seconds:.3f}", f"{ideal_s:.3f}", f"{seconds / ideal_s:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=["unequal", "hybrid", "slowed"])
    parser.add_argument("--drivers", nargs="+", default=["jacobi", "pricer", "multisplit"])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    scratch = tempfile.TemporaryDirectory()
    stop_at = ["--checkpoint", Path(scratch.name) / "stop.nc", "--stop-at"]
    unequal = [
        jacobi(12288, 192),
        pricer(1e7),
        [*transport("256x256x32"), *stop_at, 1800],
        [*transport("640x160x8", RIVER), *stop_at, 100],
    ]
    both = ["cpu", "gpu"]
    hybrid = [
        (jacobi(512, 24000), both),
        (jacobi(16384, 240), both),
        ([*jacobi(16384, 288), "--gpu-memory", "3.5GiB"], ["cpu"]),
        (pricer(1e6), both),
        (pricer(3e7), both),
        (transport("16x16x16"), both),
        (transport("96x96x64"), both),
    ]
    tables = {
        "unequal": (
            [
                "job",
                "larger share",
                "solve s",
                "of the summed rates",
                "against even",
                "predicted / measured",
            ],
            unequal_rows([job for job in unequal if job[0] in options.drivers], options.repeats),
        ),
        "hybrid": (
            ["job", "cpu s", "gpu s", "hybrid s", "against the better", "GPU's share", "calibration s"],
            hybrid_rows([case for case in hybrid if case[0][0] in options.drivers], options.repeats),
        ),
        "slowed": (["split", "solve s", "ideal s", "ratio"], slowed_rows(3e6, options.repeats)),
    }
    for name in options.tables:
        print_table(*tables[name])


if __name__ == "__main__":
    main()
