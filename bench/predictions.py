#!/usr/bin/env python3
"""Measures small problems with mg-study, predicts larger ones, runs those, and judges the predictions.

It takes about 8 minutes on 2 idle cores, and needs NumPy, hpcc, bzip2, zstd and awk.
"""

import argparse
import csv
import json
import math
import random
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from runs import BIN, SOURCE, Record, print_table

EXAMPLES = SOURCE / "examples"
PYTHON = "/usr/bin/python3"  # the one that the system's NumPy serves
TEXT = "words.txt"


def own(driver: str, example: str, arguments: str = "", threads: int = 1) -> Record:
    path = str(EXAMPLES / driver / example)
    return {"driver": driver, "input": path, "arguments": arguments.split(), "threads": threads}


def numpy(program: str) -> Record:
    return {"command": [PYTHON, str(SOURCE / "bench" / "numpy_programs.py"), program, "{nx}"]}


def on_text(head: str, command: str) -> Record:
    return {"command": ["sh", "-c", f'head {head} {{size}} "$0" | {command} >/dev/null', f"{{here}}/{TEXT}"]}


def grids(axes: int, *sides: int) -> str:
    return " ".join("x".join([str(side)] * axes) for side in sides)


# The sweep, the sizes that are measured, and those that are predicted.
CASES: dict[str, tuple[Record, str, str]] = {
    "jacobi-sweeps": (
        own("jacobi", "coax.toml", "--iterations 2000 --precision single"),
        grids(2, 280, 400, 560, 800),
        grids(2, 1132, 1600, 3200),
    ),
    "jacobi-solve": (
        own("jacobi", "coax.toml", "--method chebyshev", threads=2),
        grids(2, 110, 160, 220, 300),
        grids(2, 425, 600, 1200),
    ),
    "pricer-desk": (own("pricer", "desk.json"), "25000 50000 100000 200000", "400000 800000"),
    "pricer-greeks": (
        own("pricer", "asian.json", "--rng sobol --greeks"),
        "8192 16384 32768 65536",
        "131072 262144",
    ),
    "multisplit-puff": (
        own("multisplit", "puff.toml"),
        "24x12x6 32x16x8 40x20x10 48x24x12",
        "62x31x15 76x38x19 96x48x24 144x72x36",
    ),
    "multisplit-river": (
        own("multisplit", "river.toml"),
        "24x6x3 32x8x4 40x10x5 48x12x6",
        "76x19x9 96x24x12",
    ),
    "numpy-wave": (numpy("wave"), grids(2, 160, 225, 320, 450), grids(2, 640, 900, 1800)),
    "numpy-heat": (numpy("heat"), grids(3, 32, 44, 56, 72), grids(3, 91, 114, 144)),
    "numpy-fft": (numpy("fft"), grids(2, 256, 384, 512, 768), grids(2, 1152, 1536, 2304)),
    "numpy-eigenvalues": (numpy("eigenvalues"), "200 300 450 600", "1200 1800"),
    "bzip2": (on_text("-c", "bzip2"), "500000 1000000 2000000 4000000", "8000000 16000000"),
    "zstd": (on_text("-c", "zstd -15 --single-thread"), "250000 500000 1000000 2000000", "4000000 8000000"),
    "awk": (on_text("-n", "awk '{ ++seen[$0] }'"), "50000 100000 200000 400000", "800000 1600000"),
    "hpcc": (
        {"command": ["hpcc"], "files": {"hpccinf.txt": str(EXAMPLES / "studies" / "hpccinf.txt")}},
        "350 500 700 1000",
        "2000",
    ),
}


@dataclass(frozen=True)
class Trial:
    case: str
    size: str
    growth: float  # of the volume, from the largest measured size
    true_s: float
    predicted: Record | None  # None if refused

    @property
    def kind(self) -> str:
        return "Volume ×2 to ×4" if self.growth <= 4 else "Edge ×2 to ×4, beyond that volume"

    def row(self) -> list[str]:
        said = ["", "refused"]
        if p := self.predicted:
            said = [f"{p['time_s']:.3g} ({p['time_s_low']:.3g} to {p['time_s_high']:.3g})", "missed"]
        said[1] = "held" if self.held else said[1]
        return [self.case, self.size, f"{self.growth:.3g}", f"{self.true_s:.3g}", *said]

    @property
    def held(self) -> bool:
        p = self.predicted
        return p is not None and p["time_s_low"] <= self.true_s <= p["time_s_high"]


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f'"{key}" = {toml(member)}' for key, member in value.items()) + " }"
    return json.dumps(value)


def write_words(path: Path) -> None:
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=draw.randint(2, 9))) for _ in range(30_000)]
    path.write_text("".join(" ".join(draw.choices(words, k=3)) + "\n" for _ in range(1_600_000)))


def mg_study(*arguments: object) -> subprocess.CompletedProcess[str]:
    """If it fails, other than by refusing a prediction, the script ends."""
    done = subprocess.run([BIN / "mg-study", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode and "mg-study: no prediction for" not in done.stderr:
        sys.exit(done.stderr)
    return done


def measure(folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_words(folder / TEXT)
    for study in ("measured", "larger"):
        lines = ["repeats = 3", "warmup = 0", "trace = false", 'launch = { launcher = "none" }']
        for name in names:
            sweep, measured, larger = CASES[name]
            keys = sweep | {"name": name, "size": (measured if study == "measured" else larger).split()}
            lines += ["[[sweep]]", *(f"{key} = {toml(value)}" for key, value in keys.items())]
        (folder / f"{study}.toml").write_text("\n".join(lines) + "\n")
        print(f"Running the {study} sizes", file=sys.stderr)
        mg_study("run", folder / f"{study}.toml", "--out", folder / study)


def summary(study: Path) -> list[dict[str, str]]:
    mg_study("report", study)
    with (study / "summary.csv").open(newline="") as stream:
        return list(csv.DictReader(stream))


def volume(size: str) -> int:
    return math.prod(map(int, size.split("x")))


def predict(study: Path, case: str, size: str) -> Record | None:
    if mg_study("predict", study, "--workload", case, "--size", size, "--objective", "time").returncode:
        return None
    best: Record = json.loads((study / "prediction.json").read_text())["workloads"][0]["best"]["time"]
    return best


def trials_in(folder: Path) -> list[Trial]:
    measured, trials = summary(folder / "measured"), []
    for row in summary(folder / "larger"):
        case, size = row["workload"], row["size"]
        largest = max(volume(small["size"]) for small in measured if small["workload"] == case)
        predicted = predict(folder / "measured", case, size)
        trials.append(Trial(case, size, volume(size) / largest, float(row["time_s"]), predicted))
    return trials


def score(title: str, trials: list[Trial]) -> list[object]:
    given = [(trial.predicted, trial.true_s) for trial in trials if trial.predicted]
    row: list[object] = [title, len(trials), len(trials) - len(given)]
    if not given:
        return [*row, "", "", ""]
    held = sum(trial.held for trial in trials)
    width = statistics.median(p["time_s_high"] / p["time_s_low"] for p, _ in given)
    error = statistics.median(abs(p["time_s"] / true_s - 1) for p, true_s in given)
    return [*row, f"{held} of {len(given)} ({held / len(given):.0%})", f"{width:.1f}", f"{error:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the runs; those that it holds are not made again")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), metavar="NAME")
    parser.add_argument("--judge-only", action="store_true", help="judge the folder's runs, and make none")
    given = parser.parse_args()
    if not given.judge_only:
        measure(given.folder, given.cases)
    trials = trials_in(given.folder)
    print_table(["Case", "Size", "Volume ×", "True, s", "Predicted, s", "Outcome"], map(Trial.row, trials))
    kinds = {kind: [t for t in trials if t.kind == kind] for kind in dict.fromkeys(t.kind for t in trials)}
    print_table(
        ["Size", "Predictions", "Refused", "Held the true time", "Median high / low", "Median error"],
        [score(title, some) for title, some in (kinds | {"All": trials}).items()],
    )


if __name__ == "__main__":
    main()
