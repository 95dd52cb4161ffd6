#!/usr/bin/env python3
"""Sets mg-jacobi's extrapolated figures and stated errors against known solutions, as in
docs/performance/jacobi.md. tests/jacobi/grid_error_test.cpp names the solutions' sources."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from runs import Rows, driver, output_of, print_table


@dataclass
class Case:
    name: str
    plate: str
    sizes: tuple[str, str]  # one whose nodes meet the straight borders, and one whose nodes do not
    key: tuple[str | int, ...]  # leads from the results to the figure
    exact: float


def line(kind: str, number: int = 0) -> tuple[str | int, ...]:
    return "capacitance", kind, number, "impedance_ohm"


CASES = [
    Case(
        "Three layers, charge",
        """width = 2
        edges = { left = "insulating", right = "insulating", top = 1 }
        dielectric = [{ permittivity = 2.2, rectangle = [0, 0, 2, 0.75] },
                      { permittivity = 4.4, rectangle = [0, 0, 2, 0.25] }]""",
        ("129x65", "103x52"),
        ("edges", 1),
        3.744680851,
    ),
    Case(
        "Round coaxial line with two dielectrics, impedance",
        """width = 4.2
        electrode = [{ potential = 1, circle = [2.1, 2.1, 0.5] },
                     { potential = 0, circle = [2.1, 2.1, 2], invert = true }]
        dielectric = [{ permittivity = 2.2, circle = [2.1, 2.1, 2] },
                      { permittivity = 10, circle = [2.1, 2.1, 1] }]""",
        ("421x421", "300x300"),
        line("lines"),
        43.76830545,
    ),
    Case(
        "Stripline, impedance",
        "width = 9\nelectrode = [{ potential = 1, rectangle = [4, 0.5, 5, 0.5] }]",
        ("577x65", "460x52"),
        line("lines"),
        65.35362515,
    ),
    Case(
        "Coupled striplines, odd impedance",
        """width = 6
        electrode = [{ potential = 1, rectangle = [2.375, 0.5, 2.875, 0.5] },
                     { potential = 0, rectangle = [3.125, 0.5, 3.625, 0.5] }]
        dielectric = [{ permittivity = 2.2, rectangle = [0, 0, 6, 1] }]""",
        ("385x65", "307x52"),
        line("modes", 1),
        56.31118172,
    ),
    Case(
        "Microstrip, impedance",
        """width = 10
        electrode = [{ potential = 1, rectangle = [4, 1, 6, 1] }]
        dielectric = [{ permittivity = 4.4, rectangle = [0, 0, 10, 1] }]""",
        ("321x161", "275x138"),
        line("lines"),
        47.2937,
    ),
    Case(
        "Charged square, potential at the centre",
        "charge = [{ density = 1, rectangle = [0, 0, 1, 1] }]\nprobe = [{ at = [0.5, 0.5] }]",
        ("65x65", "50x50"),
        ("probes", 0),
        0.07367135328,
    ),
]


def rows() -> Rows:
    for case in CASES:
        for size in case.sizes:
            with tempfile.TemporaryDirectory() as folder:
                plate = Path(folder, "plate.toml")
                plate.write_text(case.plate)
                flags = ["--capacitance"] if case.key[0] == "capacitance" else []
                figure = output_of(driver("jacobi", plate, "--size", size, *flags))["results"]
            for key in case.key:
                figure = figure[key]
            value = next(figure[key] for key in ("value", "charge", "potential") if key in figure)
            errors = [
                abs(value - case.exact),
                figure["grid_error"],
                abs(figure["extrapolated"] - case.exact),
                figure["extrapolated_error"],
            ]
            yield [case.name, size, *(f"{error / case.exact:.1e}" for error in errors)]


if __name__ == "__main__":
    print_table(["plate", "nodes", "error on the grid", "stated", "error, extrapolated", "stated"], rows())
