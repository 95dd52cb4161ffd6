#!/usr/bin/env python3
"""Times the examples and the drivers' benchmarks on this build beside another, and prints the ratios."""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from runs import BIN, SOURCE, Record, driver, medians, output_of, print_table, solve_s

sys.path.insert(0, str(Path(__file__).resolve().parent / "pricer"))
from compare import PLAIN, WORKLOADS

EXAMPLES = SOURCE / "examples"
Run = tuple[str, Path, list[object]]  # the driver, its input and its flags


def plates(scale: int) -> Iterator[Run]:
    coax = EXAMPLES / "jacobi/coax.toml"
    yield "jacobi", coax, ["--tolerance", 1e-9, "--method", "chebyshev"]
    for flags in (["--precision", "single"], ["--precision", "double"], ["--method", "chebyshev"]):
        yield "jacobi", coax, ["--size", "4097x4097", "--iterations", 240 * scale, *flags]


def books(scale: int, scratch: Path) -> Iterator[Run]:
    desk = EXAMPLES / "pricer/desk.json"
    yield "pricer", desk, []
    yield "pricer", desk, ["--target-error", 0.2]
    for paths in (5000, 10000, 25000):
        yield "pricer", desk, ["--paths", paths, "--greeks"]
    yield "pricer", EXAMPLES / "pricer/asian.json", []
    yield "pricer", EXAMPLES / "pricer/asian.json", ["--rng", "sobol", "--target-error", 0.001]
    for name, paths in (("asian", 1 << 20), ("basket", 1 << 15)):
        book = scratch / f"bench-{name}.json"
        book.write_text(json.dumps(WORKLOADS[name]))
        for flags in (["--precision", "single"], ["--precision", "double"], ["--greeks"]):
            yield "pricer", book, [*PLAIN, "--paths", paths * scale, *flags]


def cases() -> Iterator[Run]:
    for case in sorted(EXAMPLES.glob("multisplit/*.toml")):
        yield "multisplit", case, ["--size", "96x32x6"] if case.stem == "river" else []
    yield "multisplit", EXAMPLES / "multisplit/diurnal-3d.toml", ["--size", "64x64x64"]


def steps(record: Record) -> int:
    """Sweeps, time steps, or the sum of the trades' steps."""
    results = record["results"]
    return sum(int(part.get("steps", part.get("iterations"))) for part in results.get("trades", [results]))


def name_of(run: Run) -> str:
    program, file, flags = run
    return " ".join(map(str, [program, file.name, *flags]))


def compared(run: Run, options: argparse.Namespace, extra: list[str]) -> list[object]:
    program, file, flags = run
    words = [file, *flags, "--device", options.device, *extra]
    commands = [driver(program, *words, programs=folder) for folder in (options.other, BIN)]
    other, this = medians([partial(output_of, command, hushed=True) for command in commands], options.repeats)
    times = [f"{solve_s(other):.4g}", f"{solve_s(this):.4g}", f"{solve_s(this) / solve_s(other):.2f}"]
    return [name_of(run), steps(other), steps(this), *times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the drivers.")
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("other", type=Path, help="the other build's folder of programs")
    parser.add_argument("--only", default="", help="a pattern for the runs' names")
    parser.add_argument("--repeats", type=int, default=3)
    options, extra = parser.parse_known_args()
    scale = 64 if options.device == "gpu" else 1
    with tempfile.TemporaryDirectory() as scratch:
        runs = [*plates(scale), *books(scale, Path(scratch)), *cases()]
        print_table(
            ["Run", "Steps, other", "Steps, this", "Seconds, other", "Seconds, this", "Ratio"],
            (compared(run, options, extra) for run in runs if re.search(options.only, name_of(run))),
        )


if __name__ == "__main__":
    main()
