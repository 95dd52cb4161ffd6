#!/usr/bin/env python3
"""Profiles each driver's hot path, and sets it against its limit: the tables of docs/performance/limits.md.

`gpu` needs Nsight Compute (ncu), and `profile` needs perf.
"""

import argparse
import csv
import re
import subprocess
import tempfile
from collections import defaultdict

from runs import BIN, SOURCE, Rows, driver, median_records, output_of, print_table, rate, solve_s

ASIAN = [SOURCE / "examples/pricer/asian.json", "--variance-reduction", "none"]
DIURNAL = SOURCE / "examples/multisplit/diurnal-3d.toml"

DURATION = "gpu__time_duration.sum"
GPU_UNITS = {
    "memory": "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
    "shuffles and L1": "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed",
    "issue": "sm__issue_active.avg.pct_of_peak_sustained_elapsed",
    "special functions": "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed",
    "double precision": "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed",
}

# For four steps of one vector of paths, without moves: Philox, two pairs of normals, and the steps.
# Counted in GCC 12's AVX-512 code.
PRICER_INSTRUCTIONS = {"double": 59 + 108 + 92, "single": 119 + 78 + 72}
AVX512_LANES = {"double": 8, "single": 16}


def jacobi(side: int, sweeps: int, *flags: object) -> list[str]:
    return driver("jacobi", "--size", f"{side}x{side}", "--iterations", sweeps, *flags)


def pricer(paths: float, precision: str) -> list[str]:
    return driver("pricer", *ASIAN, "--paths", int(paths), "--precision", precision)


def transport(size: str, *flags: object) -> list[str]:
    return driver("multisplit", DIURNAL, "--size", size, *flags)


def kernel_rows(job: str, command: list[str], kernel: str, skipped: int, counted: int) -> Rows:
    """Means over the launches of each kernel, weighted by their time."""
    with tempfile.NamedTemporaryFile("r") as log:
        profiler = ["ncu", "--clock-control", "none", "--csv", "--page", "raw", "--print-units", "base"]
        profiler += ["--metrics", ",".join([DURATION, *GPU_UNITS.values()]), "--log-file", log.name]
        profiler += ["--replay-mode", "application", "--cache-control", "none"] if counted > 1 else []
        profiler += ["-k", kernel, "-s", str(skipped), "-c", str(counted)]
        subprocess.run([*profiler, *command, "--device", "gpu"], stdout=subprocess.DEVNULL, check=True)
        launches = list(csv.DictReader(line for line in log if line.startswith('"')))[1:]
    by_kernel: dict[str, list[dict[str, float]]] = defaultdict(list)
    for launch in launches:
        part = re.search(r"run_columns<\d+, (?:\w+::)*(\w+)>", launch["Kernel Name"])
        figures = {key: float(launch[key].replace(",", "")) for key in (DURATION, *GPU_UNITS.values())}
        by_kernel[f"{job}, {part[1]}" if part else job].append(figures)
    spent_ns = {name: sum(one[DURATION] for one in group) for name, group in by_kernel.items()}
    for name in sorted(spent_ns, key=lambda name: -spent_ns[name]):
        group, own_ns = by_kernel[name], spent_ns[name]
        busy = [sum(one[key] * one[DURATION] for one in group) / own_ns for key in GPU_UNITS.values()]
        share = own_ns / sum(spent_ns.values())
        yield [name, f"{share:.0%}", f"{own_ns / len(group) / 1e3:.0f}", *(f"{part:.0f}%" for part in busy)]


def gpu_rows() -> Rows:
    for name, flags in {
        "double": [],
        "single": ["--precision", "single"],
        "Chebyshev": ["--method", "chebyshev"],
    }.items():
        yield from kernel_rows(f"Jacobi, {name}", jacobi(16384, 96, *flags), "sweep_tiles", 2, 1)
    for precision in ("double", "single"):
        yield from kernel_rows(f"Asian, {precision}", pricer(1e7, precision), "simulate_tiles", 0, 1)
    with tempfile.TemporaryDirectory() as folder:
        command = transport("256x256x64", "--stop-at", 1, "--checkpoint", f"{folder}/stop.nc")
        # A kernel that is compiled for the case has another name.
        yield from kernel_rows("Transport", [*command, "--compile", "never"], "run_columns", 150, 24)


def least_transport_bytes(results: dict[str, int], vector_bytes: int) -> int:
    """Each kernel's vectors once, at the highest order. The factors of two species are as large as two."""
    attempts = results["steps"] + results["rejected_steps"]
    vectors = (8 + 9) * attempts  # Predict and EstimateErrors
    vectors += 5 * (results["outer_iterations"] + results["krylov_iterations"] + results["jacobians"])
    vectors += 4 * (results["outer_iterations"] - attempts)  # Combine
    return vectors * vector_bytes


def cpu_rows(side: int, repeats: int) -> Rows:
    vector_bytes = 64**3 * 2 * 8
    ceilings = output_of([str(BIN / "bench-ceilings"), str(13 * vector_bytes)])
    commands = [jacobi(side, 192), transport("64x64x64"), *(pricer(1e7, name) for name in AVX512_LANES)]
    plate, plume, *prices = median_records([[*words, "--device", "cpu"] for words in commands], repeats)

    def row(job: str, unit: str, reached: float, key: str) -> list[str]:
        return [
            job,
            unit,
            *(f"{x / 1e9:.3g}" for x in (reached, ceilings[key])),
            f"{reached / ceilings[key]:.0%}",
        ]

    yield row("Jacobi, double", "updates in the L1 cache", rate(plate), "cached_updates_per_s")
    if ceilings["isa"] == "avx512":
        for (precision, lanes), record in zip(AVX512_LANES.items(), prices, strict=True):
            issued = rate(record) * PRICER_INSTRUCTIONS[precision] / (4 * lanes)
            yield row(f"Asian, {precision}", "vector instructions", issued, "vector_instructions_per_s")
    moved = least_transport_bytes(plume["results"], vector_bytes) / solve_s(plume)
    yield row("Transport", "bytes", moved, "bytes_per_s")


def profile_rows() -> Rows:
    """On one thread, so that no time goes to waiting."""
    jobs = {"Jacobi": jacobi(4096, 1920), "Asian": pricer(2e6, "double"), "Transport": transport("48x48x48")}
    for job, command in jobs.items():
        with tempfile.NamedTemporaryFile() as samples:
            record = ["perf", "record", "-q", "-e", "cpu-clock", "-o", samples.name]
            subprocess.run(
                [*record, *command, "--device", "cpu", "--threads", "1"],
                stdout=subprocess.DEVNULL,
                check=True,
            )
            report = ["perf", "report", "-i", samples.name, "--stdio", "-q", "--sort", "symbol"]
            text = subprocess.run(report, capture_output=True, text=True, check=True).stdout
        for share, symbol in re.findall(r"([\d.]+)%\s+\[.\] (.*?)(?:  |$)", text, re.MULTILINE):
            if float(share) >= 4:
                yield [
                    job,
                    re.sub(r"(\w+|\(anonymous namespace\))::", "", symbol).strip(),
                    f"{float(share):.0f}%",
                ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=["gpu", "cpu", "profile"])
    parser.add_argument("--side", type=int, default=16384, help="cpu: nodes along the plate")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    tables = {
        "gpu": (["kernel", "of the time", "us", *GPU_UNITS], gpu_rows()),
        "cpu": (
            ["job", "limit", "reached, G/s", "ceiling, G/s", "fraction"],
            cpu_rows(options.side, options.repeats),
        ),
        "profile": (["job", "function", "of the time"], profile_rows()),
    }
    for name in options.tables:
        print_table(*tables[name])


if __name__ == "__main__":
    main()
