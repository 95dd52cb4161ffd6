"""Starts the project's programs for the benchmark scripts, and prints tables."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

Record = dict[str, Any]
Rows = Iterator[Sequence[object]]
SOURCE = Path(os.environ.get("MULTIGRAIN_SOURCE_DIR", Path(__file__).resolve().parent.parent))
BIN = Path(os.environ.get("MULTIGRAIN_BUILD") or SOURCE / "build") / "bin"
os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")


def with_record(*command: object) -> list[str]:
    """A driver's command, with the record on standard output."""
    return [*map(str, command), "--quiet", "--json", "-"]


def driver(name: str, *arguments: object, programs: Path = BIN) -> list[str]:
    """The command for one rank, with the record on standard output."""
    return with_record(programs / f"mg-{name}", *arguments)


def mpirun(*ranks: Sequence[str]) -> list[str]:
    """One rank for each command."""
    words = ["mpirun", "--bind-to", "none", "--oversubscribe"]
    for command in ranks:
        words += ["-np", "1", *command, ":"]
    return words[:-1]


def virtual_cluster(nodes: int, link_rate: str) -> list[str]:
    """What goes before a command, to start a rank on each of so many virtual nodes."""
    launcher = ["mpirun", "-np", str(nodes), "--map-by", "node"]
    return [str(SOURCE / "scripts/virtual-cluster"), str(nodes), link_rate, *launcher]


@contextlib.contextmanager
def busy_core(core: int) -> Iterator[None]:
    """Meanwhile, another process competes for it."""
    with subprocess.Popen(["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"]) as rival:
        try:
            yield
        finally:
            rival.kill()


def output_of(
    command: Sequence[object], environment: dict[str, str] | None = None, *, hushed: bool = False
) -> Record:
    """The JSON that it prints. If it fails, the script ends. If `hushed`, warnings are shown only then."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if hushed else None,
        env=os.environ | (environment or {}),
        text=True,
    )
    if done.returncode != 0:
        sys.exit(f"{done.stderr or ''}{shlex.join(words)} failed with status {done.returncode}")
    record: Record = json.loads(done.stdout)
    return record


class Usage(NamedTuple):
    printed: str
    cpu_s: float
    peak_bytes: int  # of the largest process


def usage_of(command: Sequence[object]) -> Usage:
    """GNU time starts it, since a child's peak memory includes its parent's."""
    with tempfile.NamedTemporaryFile("r") as log:
        timed = ["time", "-o", log.name, "-f", "%U %S %M", *map(str, command)]
        printed = subprocess.check_output(timed, text=True)
        user_s, system_s, peak_kib = log.read().split()
    return Usage(printed, float(user_s) + float(system_s), 1024 * int(peak_kib))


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
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
