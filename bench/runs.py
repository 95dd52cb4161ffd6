"""Starts the project's programs for the benchmark scripts, and prints tables."""

import json
import os
import subprocess
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

Record = dict[str, Any]
SOURCE = Path(os.environ.get("MULTIGRAIN_SOURCE_DIR", Path(__file__).resolve().parent.parent))
BIN = Path(os.environ.get("MULTIGRAIN_BUILD", SOURCE / "build")) / "bin"
os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")


def driver(name: str, *arguments: object) -> list[str]:
    """The command for one rank, with the record on standard output."""
    return [str(BIN / f"mg-{name}"), *map(str, arguments), "--quiet", "--json", "-"]


def mpirun(*ranks: Sequence[str]) -> list[str]:
    """One rank for each command."""
    words = ["mpirun", "--bind-to", "none", "--oversubscribe"]
    for command in ranks:
        words += ["-np", "1", *command, ":"]
    return words[:-1]


def output_of(command: Sequence[str]) -> Record:
    record: Record = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return record


def solve_s(record: Record) -> float:
    return float(record["time"]["solve_s"])


def rate(record: Record) -> float:
    return float(record["work"]["per_s"])


def medians(runs: Sequence[Callable[[], Record]], repeats: int) -> list[Record]:
    """The record with the median time for each run. Repeats are interleaved, so that drift hits all alike."""
    rounds = [[run() for run in runs] for _ in range(repeats)]
    return [sorted(records, key=solve_s)[(repeats - 1) // 2] for records in zip(*rounds, strict=True)]


def median_records(commands: Sequence[Sequence[str]], repeats: int) -> list[Record]:
    return medians([partial(output_of, command) for command in commands], repeats)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
