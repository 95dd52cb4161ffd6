"""Holds an installed package against the programs on the PATH. Its argument is the examples' folder."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

import multigrain

examples = Path(sys.argv[1])
package = Path(multigrain.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()

version = subprocess.check_output(["mg-jacobi", "--version"], text=True)
assert multigrain.__version__ in version and multigrain._core.has_cuda() == ("with CUDA" in version), version

for function, program, file, options in [
    (multigrain.price, "mg-pricer", "pricer/desk.json", {"paths": "4096", "seed": "5"}),
    (multigrain.solve_plate, "mg-jacobi", "jacobi/coax.toml", {"size": "129x129", "tolerance": "1e-9"}),
    (multigrain.transport, "mg-multisplit", "multisplit/river.toml", {"size": "40x10x1"}),
]:
    flags = [f"--{name}={value}" for name, value in options.items()]
    record = subprocess.check_output([program, examples / file, *flags, "--quiet", "--json", "-"])
    results = function(examples / file, **options, progress=False).record["results"]
    assert results == json.loads(record)["results"], program

with multigrain.halo.Grid(3, periodic=True) as grid:
    u = np.array([0, 1, 2, 3, 0])
    multigrain.halo.Exchange(grid, u).run()
    assert u.tolist() == [3, 1, 2, 3, 1]
print(f"The installed package gives the bits of the programs: {version}", end="")
