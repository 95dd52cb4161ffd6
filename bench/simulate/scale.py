#!/usr/bin/env python3
"""Simulates five generated jobs of 8,192 ranks on the 320 nodes of each large example network.

cost: the CPU time and peak memory of that, and of each job by itself, on 64 nodes and on 293.
sweep: what the links' idle time before sleep trades.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))
from runs import BIN, SOURCE, Record, Rows, driver, print_table, usage_of

TOPOLOGIES = "fat-tree", "torus", "dragonfly"
JOBS = "stencil", "neighbours", "solver", "fft", "alltoall"
DELAYS = "1us,10us,100us,1ms,10ms,never"


def simulate(traces: list[Path], topology: str, *flags: object) -> tuple[Record, float, float]:
    """The record, the CPU seconds and the peak bytes."""
    command = driver("simulate", *traces, "--cluster", SOURCE / f"examples/simulate/{topology}.toml", *flags)
    printed, cpu_s, peak_bytes = usage_of(command)
    return json.loads(printed), cpu_s, peak_bytes


def cost_rows(folder: Path, topologies: list[str]) -> Rows:
    runs = [(JOBS, topology, 128) for topology in topologies]
    singles = [((job,), topologies[-1], each) for each in (128, 28) for job in JOBS]
    for jobs, topology, ranks_per_node in runs + singles:
        traces = [folder / job for job in jobs]
        record, cpu_s, peak = simulate(
            traces, topology, "--placement", "scattered", "--ranks-per-node", ranks_per_node
        )
        yield (
            "all five" if jobs == JOBS else jobs[0],
            topology,
            ranks_per_node,
            record["traffic"]["messages"] / 1e6,
            cpu_s,
            peak / 1e9,
        )


def draw(sweeps: dict[str, list[Record]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.2), layout="constrained")
    panels = {"links_j": "Energy of the links", "joules": "Energy of the machine", "solve_s": "Time"}
    for axes, (key, title) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        for topology, (*points, always_on) in sweeps.items():
            delays = [1e6 * point["sleep_after_s"] for point in points]
            axes.semilogx(
                delays, [100 * point[key] / always_on[key] for point in points], "o-", label=topology
            )
        axes.axhline(100, color="grey", linewidth=0.8)
        axes.set(title=title, xlabel="Idle time before a link sleeps, µs")
    figure.axes[0].set_ylabel("% of that with links always on")
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=90)


def sweep_rows(sweeps: dict[str, list[Record]]) -> Rows:
    for topology, points in sweeps.items():
        for delay, point in zip(DELAYS.split(","), points, strict=True):
            energies = (point[key] / 1e3 for key in ("links_j", "switches_j", "nodes_j"))
            slowdown = max(job["slowdown"] for job in point["jobs"])
            yield topology, delay, f"{1e3 * point['solve_s']:.1f}", f"{slowdown:.3f}", *energies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=["cost", "sweep"])
    parser.add_argument("--topologies", nargs="+", choices=TOPOLOGIES, default=list(TOPOLOGIES))
    parser.add_argument("--traces", type=Path, help="keeps the traces here, and uses them again")
    parser.add_argument("--picture", type=Path, help="draws the sweep")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.traces or Path(scratch)
        if not all((folder / job / "traces.otf2").exists() for job in JOBS):
            subprocess.run([BIN / "bench-simulate-jobs", folder], check=True)
        if options.table == "cost":
            header = ["Jobs", "Network", "Ranks on a node", "Messages, millions", "CPU time, s", "Memory, GB"]
            print_table(header, cost_rows(folder, options.topologies))
            return
        traces = [folder / job for job in JOBS]
        sweeps = {
            topology: simulate(traces, topology, "--sweep-sleep-after", DELAYS)[0]["results"]["sweep"]
            for topology in options.topologies
        }
    header = [
        "Network",
        "Sleep after",
        "Time, ms",
        "Worst slowdown",
        "Links, kJ",
        "Switches, kJ",
        "Nodes, kJ",
    ]
    print_table(header, sweep_rows(sweeps))
    if options.picture:
        draw(sweeps, options.picture)


if __name__ == "__main__":
    main()
