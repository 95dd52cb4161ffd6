#!/usr/bin/env python3
"""Reproduces the tables of docs/performance/jacobi.md. Build with -DMULTIGRAIN_BENCH=ON first."""

import argparse
import subprocess
import tempfile
import time
from datetime import datetime
from itertools import pairwise, product
from pathlib import Path

from runs import (
    BIN,
    SOURCE,
    Rows,
    driver,
    median_records,
    mpirun,
    output_of,
    print_table,
    rate,
    solve_s,
    usage_of,
    virtual_cluster,
)

COAX = SOURCE / "examples/jacobi/coax.toml"
ALL_MATERIALS = """edges = { left = "insulating", right = "insulating", top = 1 }
dielectric = [{ permittivity = 4, circle = [0.5, 0.5, 0.3] }]
charge = [{ density = 1, circle = [0.3, 0.3, 0.1] }]
electrode = [{ potential = "floating", circle = [0.5, 0.5, 0.1] },
             { potential = 2, rectangle = [0.2, 0.8, 0.4, 0.8] }]"""


def speed_rows(device: str, side: int, sweeps: int, repeats: int) -> Rows:
    baselines = output_of([str(BIN / f"bench-jacobi-{device}"), str(side)])
    for precision, baseline in baselines.items():
        flags = [
            "--device",
            device,
            "--precision",
            precision,
            "--size",
            f"{side}x{side}",
            "--iterations",
            sweeps,
        ]
        cases = {
            "bare": driver("jacobi", *flags),
            "coaxial": driver("jacobi", COAX, *flags),
            "bare, Chebyshev": driver("jacobi", *flags, "--method", "chebyshev"),
        }
        for case, record in zip(cases, median_records(list(cases.values()), repeats), strict=True):
            ratios = [f"{rate(record) / figure:.2f} x {figure / 1e9:.4g}" for figure in baseline.values()]
            yield [precision, case, f"{rate(record) / 1e9:.4g}", *ratios]


def network_rows(side: int, repeats: int) -> Rows:
    cluster = virtual_cluster(2, "1gbit")
    flags = ["--device", "cpu", "--threads", 1, "--size", f"{side}x{side}"]
    depths = [["--depth", 1, "--iterations", 128], ["--depth", "auto", "--iterations", 1024]]
    cases = product(depths, ["sync", "async", "persistent"])
    commands = [cluster + driver("jacobi", *flags, *depth, "--comm", comm) for depth, comm in cases]
    records = median_records(commands, repeats)
    for record in records:
        config, seconds = record["config"], record["time"]
        yield [
            str(config["depth"]),
            config["comm"],
            *(f"{1e6 * seconds[phase] / config['iterations']:.0f}" for phase in ("solve_s", "comm_s")),
            f"{rate(record) / rate(records[0]):.2f}",
        ]


def memory_rows(side: int) -> Rows:
    for ranks, (method, copies) in product((1, 2), (("jacobi", 2), ("chebyshev", 4))):
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--device", "cpu", "--iterations", 1, "--method", method, "--size", f"{side}x{side}"]
            files = ["--output", f"{folder}/field.nc", "--picture", f"{folder}/field.png"]
            peak = usage_of(mpirun(*[driver("jacobi", COAX, *flags, *files)] * ranks)).peak_bytes
        yield [str(ranks), method, f"{peak / 2**20:.0f}", f"{peak * ranks / (copies * 8 * side**2):.3f}"]


def multigrid_memory_rows(side: int) -> Rows:
    for plate, rows in ((COAX, side), (COAX.with_name("microstrip.toml"), side // 2 + 1)):
        peak = usage_of(driver("jacobi", plate, "--device", "cpu", "--size", f"{side}x{rows}")).peak_bytes
        yield [plate.stem, f"{side}x{rows}", f"{peak / (side * rows):.0f}"]
    with tempfile.TemporaryDirectory() as folder:
        plate = Path(folder, "plate.toml")
        plate.write_text(ALL_MATERIALS)
        flags = ["--device", "cpu", "--capacitance", "--picture", f"{folder}/p.png"]
        flags += ["--output", f"{folder}/field.nc", "--checkpoint", f"{folder}/checkpoint.nc"]
        for nodes in (2049, 3073):
            peak = usage_of(driver("jacobi", plate, "--size", f"{nodes}x{nodes}", *flags)).peak_bytes
            yield ["all materials", f"{nodes}x{nodes}", f"{peak / nodes**2:.0f}"]


def thin_rows() -> Rows:
    for size in ("949x949", "3x300000", "300000x3"):
        peak = usage_of(driver("jacobi", "--device", "cpu", "--iterations", 10, "--size", size)).peak_bytes
        yield [size, f"{peak / 2**20:.0f}"]


def energy_rows(sweeps: int) -> Rows:
    """The solve ends where the GPU's power falls for the last time, and begins solve_s before that."""
    query = [
        "nvidia-smi",
        "--query-gpu=timestamp,power.draw.instant",
        "--format=csv,noheader,nounits",
        "-lms",
        "20",
    ]
    with tempfile.TemporaryFile("w+") as log:
        logger = subprocess.Popen(query, stdout=log)
        try:
            record = output_of(
                driver("jacobi", "--device", "gpu", "--size", "16384x16384", "--iterations", sweeps)
            )
            time.sleep(0.3)
        finally:
            logger.terminate()
            logger.wait()
        log.seek(0)
        cells = [line.split(", ") for line in log if line.endswith("\n")]
    samples = [
        (datetime.strptime(when, "%Y/%m/%d %H:%M:%S.%f").timestamp(), float(watts)) for when, watts in cells
    ]
    middle_w = (min(watts for _, watts in samples) + max(watts for _, watts in samples)) / 2
    end = max(when for when, watts in samples if watts > middle_w)
    inside = [sample for sample in samples if end - solve_s(record) <= sample[0] <= end]
    integral = sum((t1 - t0) * (w0 + w1) / 2 for (t0, w0), (t1, w1) in pairwise(inside))
    joules = sum(part["joules"] for part in record["energy"]["parts"] if part["kind"] == "gpu")
    yield [f"{solve_s(record):.2f}", f"{joules:.0f}", f"{integral:.0f}", f"{joules / integral:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ["cpu", "gpu", "network", "memory", "multigrid-memory", "thin", "energy"]
    parser.add_argument("tables", nargs="+", choices=names)
    parser.add_argument("--side", type=int, default=8192, help="nodes along the plate, for cpu and memory")
    parser.add_argument("--network-side", type=int, default=2048)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    speed = ["precision", "plate", "G updates/s", "against one sweep", "against blocked"]
    tables = {
        "cpu": (speed, speed_rows("cpu", options.side, 192, options.repeats)),
        "gpu": (speed, speed_rows("gpu", 16384, 2400, options.repeats)),
        "network": (
            ["depth", "variant", "us a sweep", "of that in MPI", "speedup"],
            network_rows(options.network_side, options.repeats),
        ),
        "memory": (
            ["ranks", "method", "peak MiB of a rank", "against its copies"],
            memory_rows(options.side),
        ),
        "multigrid-memory": (["plate", "nodes", "peak bytes a node"], multigrid_memory_rows(options.side)),
        "thin": (["nodes", "peak MiB"], thin_rows()),
        "energy": (["solve s", "record J", "nvidia-smi J", "ratio"], energy_rows(96000)),
    }
    for name in options.tables:
        print_table(*tables[name])


if __name__ == "__main__":
    main()
