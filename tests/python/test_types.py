"""The package's types, as a user's checker sees them."""

import ast
import subprocess
import sys
from pathlib import Path

import multigrain

SCRIPT = """
import numpy as np
import multigrain
from multigrain import halo, rng

with halo.Grid((8, 6), periodic=(True, False)) as grid:
    u = rng.Philox(1, grid.rank).normal(grid.array_shape(2))
    v = rng.Sobol(2).uniform(out=np.zeros((4, 2), np.float32))
    walls = halo.Field(u, boundary=[None, (halo.Fill.value(0), halo.Fill.function(lambda i, j: i + j))])
    exchange = halo.Exchange(grid, [walls, u], width=2)
    with exchange, multigrain.Meter(exchanges=[exchange]) as meter:
        with exchange.start():
            u[grid.interior(2)] += v.sum()
        sent: int = exchange.statistics().messages
    seconds: float = meter.record["time"]["solve_s"]
    halo.Exchange(grid, u, variant="fast")  # type: ignore[arg-type]
    halo.Exchange(grid, [[1.0]])  # type: ignore[list-item]
    name: str = grid.rank  # type: ignore[assignment]
"""


def definitions(stub):
    return sorted(ast.dump(node) for node in ast.parse(stub.read_text()).body)


def test_the_stub_is_that_of_the_extension(tmp_path):
    made = tmp_path / "_core.pyi"
    command = [sys.executable, "-B", "-m", "nanobind.stubgen", "-q", "-m", "multigrain._core", "-o", made]
    subprocess.run(command, check=True)
    kept = Path(multigrain.__file__).with_name("_core.pyi")
    assert definitions(kept) == definitions(made), "build the target multigrain_python_stub"


def test_strict_mypy_accepts_a_script_and_finds_its_mistakes(tmp_path):
    """An ignore comment that hides no mistake is one itself."""
    (tmp_path / "user.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "user.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
