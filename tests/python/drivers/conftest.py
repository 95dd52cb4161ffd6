import json
import os
import subprocess

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def program():
    """Runs a driver's program. Returns its record, or with `status` its message."""

    def run(name, *arguments, ranks=0, status=0):
        launcher = [os.environ.get("MULTIGRAIN_MPIEXEC", "mpiexec"), "-n", str(ranks)] if ranks else []
        done = subprocess.run(
            [*launcher, name, *map(str, arguments), "--json", "-"],
            env=dict(os.environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        return done.stderr.splitlines()[-1].split(": ", 1)[1] if status else json.loads(done.stdout)

    return run


@pytest.fixture
def variables_in():
    """All the variables of a NetCDF file, with NaN for its gaps."""

    def read(path):
        with pytest.importorskip("netCDF4").Dataset(path) as file:
            return {name: np.ma.filled(variable[...], np.nan) for name, variable in file.variables.items()}

    return read


@pytest.fixture
def book():
    assets = [{"name": name, "spot": 100, "vol": vol} for name, vol in (("A", 0.2), ("B", 0.3), ("C", 0.25))]
    call = {"maturity": 1, "option": "call", "strike": 100}
    return {
        "market": {
            "rate": 0.05,
            "assets": assets,
            "correlation": [[1, 0.5, 0.1], [0.5, 1, -0.2], [0.1, -0.2, 1]],
        },
        "trades": [
            {"id": "call", "product": "vanilla", "underlying": "C", **call},
            {
                "id": "asian",
                "product": "asian",
                "underlying": {"basket": {"A": 0.5, "B": 0.3, "C": 0.2}},
                "average": "arithmetic",
                "fixings": [0.2, 0.4, 1.0],
                "quantity": 3,
                **call,
            },
        ],
    }


@pytest.fixture
def case():
    """A channel of 12 x 4 x 2 cells, with sides of 10, 5 and 1."""
    return {
        "grid": {"size": [12, 4, 2], "x": [0, 120], "y": [0, 20], "z": [-2, 0]},
        "time": {"end": 60},
        "flow": {"u": 0.5},
        "diffusivity": {"x": 1, "y": 0.5},
        "boundary": {"x": "outflow"},
        "species": [{"name": "dye", "initial": "exp(-(x - 40)^2 / 400)"}],
        "probe": [{"name": "middle", "at": [65, 7.5, -0.5]}],
        "output": {"every": 30},
    }
