#!/usr/bin/env python3
"""How CPU time and peak memory grow when one count in an input grows tenfold. See docs/performance/inputs.md.

bench/input_growth.py [WORD...]    only the rows whose names hold one of the words
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from runs import BIN, driver, output_of, print_table, usage_of

Command = list[str]
ONE_CORE = "--device", "cpu", "--threads", 1
CASE = "time.end = 1\ngrid.size = [4, 1, 1]\n"
ONE_SPECIES = CASE + "species = [{ name = 'A' }]\n"


def saved(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def book(assets: int, trades: list[dict[str, object]], **market: object) -> Command:
    market |= {"rate": 0.03, "assets": [{"name": f"S{i}", "spot": 100, "vol": 0.2} for i in range(assets)]}
    call = {"product": "vanilla", "underlying": "S0", "maturity": 1, "option": "call", "strike": 100}
    text = json.dumps({"market": market, "trades": [call | {"id": i} | t for i, t in enumerate(trades)]})
    return driver("pricer", saved("book.json", text), "--paths", 64, *ONE_CORE)


def trades(count: int) -> Command:
    return book(10, [{"underlying": f"S{i % 10}", "maturity": 0.5 + i % 7} for i in range(count)])


def fixings(count: int) -> Command:
    times = [(i + 1) / count for i in range(count)]
    return book(1, [{"product": "asian", "average": "arithmetic", "fixings": times}])


def correlations(count: int) -> Command:
    assets = range(round(count**0.5))
    rows = [",".join(["", *(f"S{j}" for j in assets)])]
    rows += [",".join([f"S{i}", *("1" if i == j else "0.3" for j in assets)]) for i in assets]
    return book(len(assets), [{}], correlation=saved("correlation.csv", "\n".join(rows)))


def basket_assets(count: int) -> Command:
    return book(
        count, [{"underlying": {"basket": {f"S{i}": 1 / count for i in range(count)}}}], correlation=0.3
    )


def plate(tables: list[str]) -> Command:
    text = "size = [513, 513]\nedges.top = 1\n" + "".join(tables)
    return driver("jacobi", saved("plate.toml", text), "--iterations", 1, "--depth", 1, *ONE_CORE)


def electrodes(count: int) -> Command:
    circles = ([(i % 199 + 1) / 200, (i // 199 % 199 + 1) / 200, 0.002] for i in range(count))
    return plate([f"[[electrode]]\npotential = 1\ncircle = {circle}\n" for circle in circles])


def plate_probes(count: int) -> Command:
    return plate([f"[[probe]]\nat = [0.5, {i / count}]\n" for i in range(count)])


def case(text: str) -> Command:
    return driver("multisplit", saved("case.toml", text), *ONE_CORE)


def reactions(count: int) -> Command:
    text = CASE + "".join(f"[[species]]\nname = 'C{i}'\ninitial = 1\n" for i in range(40))
    for i in range(count):
        equation = f"C{i % 40} + C{i // 40 % 40} -> 2 C{(7 * i + 1) % 40}"
        text += f"[[reaction]]\nequation = '{equation}'\nk = {(1 + i / count) * 1e-3 / count}\n"
    return case(text)


def definitions(count: int) -> Command:
    return case(
        ONE_SPECIES + "[define]\nd0 = 'x'\n" + "".join(f"d{i} = 'd{i - 1} + 1'\n" for i in range(1, count))
    )


def rows_in_the_run(count: int) -> Command:
    name = saved(
        "rows.csv", "time,load\n" + "".join(f"{i / (count - 1)},{1 + i % 2}\n" for i in range(count))
    )
    return case(ONE_SPECIES + f"load = [{{ species = 'A', rate.file = '{name}' }}]")


def rows_beyond_the_run(count: int) -> Command:
    name = saved("rows.csv", "time,load\n" + "".join(f"{i},{1 + i % 2}\n" for i in range(count)))
    return case(ONE_SPECIES + f"load = [{{ species = 'A', rate.file = '{name}' }}]")


def loads_from_one_file(count: int) -> Command:
    rows = [",".join(["time", *(f"pipe{i}" for i in range(count))])]
    rows += [",".join([str(row / 49), *["1.5"] * count]) for row in range(50)]
    name = saved("pipes.csv", "\n".join(rows))
    load = f"[[load]]\nspecies = 'A'\nrate.file = '{name}'\n"
    return case(
        ONE_SPECIES
        + "".join(f"{load}rate.column = 'pipe{i}'\nat = [{i / count}, 0, 0]\n" for i in range(count))
    )


def loads_with_own_times(count: int) -> Command:
    load = "[[load]]\nspecies = 'A'\nat = [0, 0, 0]\n"
    return case(
        ONE_SPECIES + "".join(f"{load}rate = 'if(t < {(i + 0.5) / count}, 1, 0)'\n" for i in range(count))
    )


def case_probes(count: int) -> Command:
    return case(ONE_SPECIES + "".join(f"[[probe]]\nat = [{i / count}, 0, 0]\n" for i in range(count)))


def study_points(count: int) -> Command:
    text = "launch = { launcher = 'sbatch', cores_per_node = 8 }\n"
    text += f"[[sweep]]\ndriver = 'jacobi'\nnodes = {list(range(1, count + 1))}\n"
    return [str(BIN / "mg-study"), "run", saved("study.toml", text), "--out", "study", "--dry-run"]


def reported_runs(count: int) -> Command:
    folder = Path(f"records-{count}")
    folder.mkdir()
    record = output_of(driver("jacobi", "--size", "9x9", "--iterations", 1, *ONE_CORE))
    for run in range(count):
        record["placement"][0]["threads"] = threads = 1 + run // 4
        record["time"]["solve_s"] = (1 + run % 4 / 100) / threads
        saved(f"{folder}/{run}.json", json.dumps(record))
    return [str(BIN / "mg-study"), "report", str(folder)]


# Each with a count at the large end of ordinary use.
INPUTS: dict[str, tuple[Callable[[int], Command], int]] = {
    "Trades": (trades, 2000),
    "Fixings of a trade": (fixings, 10_000),
    "Correlations in a CSV file": (correlations, 100_000),
    "Assets of a basket": (basket_assets, 100),
    "Electrodes": (electrodes, 3000),
    "Probes of a plate": (plate_probes, 3000),
    "Reactions": (reactions, 200),
    "Definitions": (definitions, 10_000),
    "Rows of a series, within the run": (rows_in_the_run, 1000),
    "Rows of a series, beyond the run": (rows_beyond_the_run, 100_000),
    "Loads from one CSV file": (loads_from_one_file, 200),
    "Loads that each switch at another time": (loads_with_own_times, 100),
    "Probes of a case": (case_probes, 1000),
    "Points of a study": (study_points, 500),
    "Runs in a report": (reported_runs, 200),
}


def row(name: str) -> list[str]:
    make, count = INPUTS[name]
    usual, large = usage_of(make(count)), usage_of(make(10 * count))
    return [
        name,
        f"{10 * count:,}",
        f"{large.cpu_s:.2f} s",
        f"{large.cpu_s / usual.cpu_s:.1f}×",
        f"{large.peak_bytes / 2**20:.0f} MiB",
        f"{large.peak_bytes / usual.peak_bytes:.1f}×",
    ]


def main(words: list[str]) -> None:
    names = [name for name in INPUTS if not words or any(word.lower() in name.lower() for word in words)]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_table(
            ["Input", "Count", "CPU time", "Against a tenth", "Peak memory", "Against a tenth"],
            map(row, names),
        )


if __name__ == "__main__":
    main(sys.argv[1:])
