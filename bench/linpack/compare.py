#!/usr/bin/env python3
"""Holds mg-linpack against its baselines: cuSOLVER and DGEMM on a GPU, and the HPL of hpcc on the CPU."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from runs import BIN, Record, Rows, driver, output_of, print_table

CUSOLVER_SIZE = 40960
BLAS = "libblas.so.3"  # the one that hpcc is linked to
Grid = tuple[int, int]


def linpack(*flags: object, launcher: Sequence[str] = ()) -> Record:
    run: Record = output_of([*launcher, *driver("linpack", *flags)])["results"]["runs"][0]
    return run


def gpu_rows() -> Rows:
    baselines = output_of([BIN / "bench-linpack-gpu", CUSOLVER_SIZE])
    dgemm = baselines["dgemm"]
    yield "DGEMM", 16384, "", round(dgemm), 1.0, ""
    yield "cuSOLVER's LU", CUSOLVER_SIZE, "", round(baselines["cusolver"]), baselines["cusolver"] / dgemm, ""
    for size in (["--size", str(CUSOLVER_SIZE)], []):
        run = linpack("--device", "gpu", *size)
        yield (
            "mg-linpack",
            run["n"],
            run["nb"],
            round(run["gflops"]),
            run["gflops"] / dgemm,
            run["gflops_per_watt"],
        )


def on_cores(ranks: int) -> list[str]:
    return ["mpirun", "-np", str(ranks), "--use-hwthread-cpus", "--bind-to", "hwthread"]


def hpl_input(size: int, blocks: Sequence[int], grids: Sequence[Grid], variants: Sequence[Grid]) -> str:
    """A variant is a broadcast and a depth of look-ahead. The panel's settings are those that HPL advises."""

    def listed(*lists: Sequence[int]) -> list[object]:
        return [len(lists[0]), *(" ".join(map(str, values)) for values in lists)]

    broadcasts, depths = (sorted(set(values)) for values in zip(*variants, strict=True))
    lines = [
        "",
        "",
        "HPL.out",
        8,
        *listed([size]),
        *listed(blocks),
        0,
        *listed(*zip(*grids, strict=True)),
        16.0,
    ]
    lines += [*listed([2]), *listed([4]), *listed([2]), *listed([1]), *listed(broadcasts), *listed(depths)]
    lines += [2, 64, 0, 0, 1, 8, "", 0, 0, 0, 0]
    return "".join(f"{line}\n" for line in lines)


def best_of_hpl(hpcc: str, text: str, ranks: int) -> tuple[float, int, Grid, Grid]:
    """The best run's rate, block, grid and variant."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hpccinf.txt").write_text(text)
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        subprocess.run([*on_cores(ranks), hpcc], cwd=folder, env=environment, check=True)
        output = Path(folder, "hpccoutf.txt").read_text()
    found = re.findall(r"^WR(\d)(\d)\S+ +\d+ +(\d+) +(\d+) +(\d+) +\S+ +(\S+)$", output, re.MULTILINE)
    return max(
        (float(rate), int(nb), (int(p), int(q)), (int(broadcast), int(depth)))
        for depth, broadcast, nb, p, q, rate in found
    )


def cpu_rows(options: argparse.Namespace) -> Rows:
    """HPL's settings are searched at half the size. mg-linpack runs with its defaults."""
    size, cores = options.size, len(os.sched_getaffinity(0))
    grids = [(p, cores // p) for p in range(1, cores + 1) if cores % p == 0 and p * p <= cores]
    search = hpl_input(size // 2, [128, 192, 256, 384], grids, [(1, 0), (1, 1)])
    _, _, grid, variant = best_of_hpl(options.hpcc, search, cores)
    rate, block, _, _ = best_of_hpl(options.hpcc, hpl_input(size, options.blocks, [grid], [variant]), cores)
    yield "HPL", f"{grid[0]} x {grid[1]}", 1, block, round(rate), 1.0
    for launcher, threads in ((on_cores(cores), 1), ([], cores)):
        run = linpack(
            "--device", "cpu", "--size", size, "--threads", threads, "--blas", BLAS, launcher=launcher
        )
        yield (
            "mg-linpack",
            f"{run['p']} x {run['q']}",
            threads,
            run["nb"],
            round(run["gflops"]),
            run["gflops"] / rate,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--size", type=int, default=12000, help="on the CPU")
    parser.add_argument("--blocks", type=int, nargs="+", default=[128, 192, 256, 384], help="that HPL tries")
    parser.add_argument("--hpcc", default="hpcc", help="the program; its other benchmarks take minutes")
    options = parser.parse_args()
    if options.device == "gpu":
        print_table(["Program", "N", "NB", "GFLOP/s", "Of DGEMM", "GFLOP/s per watt"], gpu_rows())
    else:
        print_table(["Program", "Grid", "Threads", "NB", "GFLOP/s", "Of HPL"], cpu_rows(options))


if __name__ == "__main__":
    main()
