#!/usr/bin/env python3
"""Times the shallow-water example beside the same formulas on Kokkos and on PETSc's DMDA, on the CPU."""

import argparse
import math
import os
import sys

from runs import BIN, Rows, median_records, print_table, solve_s


def rows(ranks: int, sides: list[int], cell_steps: float, repeats: int) -> Rows:
    launcher = ["mpirun", "-np", str(ranks), "--bind-to", "core"]
    for side in sides:
        steps = str(max(10, round(cell_steps * ranks / side**2)))
        basin = [str(side), str(side), steps]
        flags = f"--size {side}x{side} --steps {steps} --device cpu --threads 1 --json -".split()
        programs = [
            [str(BIN / "mg-example-shallow-water"), *flags],
            [str(BIN / "bench-water-kokkos"), *basin],
            [str(BIN / "bench-water-kokkos"), *basin, "rows"],
            [str(BIN / "bench-water-petsc"), *basin],
        ]
        records = median_records([[*launcher, *program] for program in programs], repeats)
        ours = records[0]["results"]
        for program, record in zip(programs, records, strict=True):
            # The time adds up every step's highest speed, so it must agree to the bit.
            same_time = record["results"]["time_s"] == ours["time_s"]
            if not same_time or not math.isclose(record["results"]["mass_kg"], ours["mass_kg"]):
                sys.exit(f"{program[0]} gives another result than the example")
        example, plane, by_rows, petsc = (1e3 * solve_s(record) / int(steps) for record in records)
        yield f"{side}²", example, plane, by_rows, petsc, min(plane, by_rows) / example, petsc / example


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=min(8, len(os.sched_getaffinity(0))))
    parser.add_argument("--sides", type=int, nargs="+", default=[512, 4096])
    parser.add_argument("--cell-steps", type=float, default=3e7, help="of each rank in a run")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name in ("kokkos", "petsc"):
        if not (BIN / f"bench-water-{name}").exists():
            parser.error(f"bench-water-{name} was not built; run scripts/install-packages bench first")
    header = ["Cells", "Example, ms a step", "Kokkos, MDRange", "Kokkos, rows", "DMDA"]
    print_table(
        [*header, "Kokkos / example", "DMDA / example"],
        rows(options.ranks, options.sides, options.cell_steps, options.repeats),
    )


if __name__ == "__main__":
    main()
