"""Made-up records and study files. The built programs must be on the PATH."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
AWKWARD = """=1+1;<script>alert("x")</script> $(touch owned) `touch owned` 'a b' %j $x^{"""


def mg_study(*arguments, **options):
    return subprocess.run(
        ["mg-study", *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )


def on_cluster(script, *arguments, **options):
    """Runs scripts/virtual-slurm or scripts/virtual-cluster, or skips the test where it cannot start."""
    outcome = subprocess.run(
        [SOURCE / "scripts" / script, *map(str, arguments)], capture_output=True, text=True, **options
    )
    if outcome.returncode == 77:
        pytest.skip(f"{script} needs root, and its packages")
    return outcome


def environment_of(mpi):
    """With that MPI's programs first on the PATH: ompi5, mpich, impi, or "system" for Debian's Open MPI."""
    if mpi != "system" and not os.environ.get("MULTIGRAIN_MPIS"):
        pytest.skip("MULTIGRAIN_MPIS is not set")
    folder = Path("/usr/bin") if mpi == "system" else Path(os.environ["MULTIGRAIN_MPIS"], mpi, "bin")
    if not (folder / "mpirun").exists():
        pytest.skip(f"there is no {folder}/mpirun")
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def write_study(folder, text, **values):
    """Each value replaces @NAME@, as a TOML string."""
    for name, value in values.items():
        text = text.replace(f"@{name}@", json.dumps(str(value)))
    path = folder / "study.toml"
    path.write_text(text)
    return path


def write_record(folder, seconds, device="cpu", nodes=1, threads=16, joules=None, size=None, **changes):
    """With only the keys that the first release of format 1 promises."""
    hosts = [f"n{node}" for node in range(nodes)]
    parts = [{"host": "n0", "part": "package-0", "joules": joules, "origin": "measured"}] if joules else []
    record = {
        "format": 1,
        "driver": "jacobi",
        "config": {"size": size} if size else {},
        "placement": [
            {"rank": i, "host": host, "threads": threads, "device": device} for i, host in enumerate(hosts)
        ],
        "time": {"total_s": seconds, "solve_s": seconds},
        "energy": {"joules": joules, "complete": bool(joules), "parts": parts},
        "results": {"checksum": "right"},
    }
    (folder / f"{len(list(folder.iterdir()))}.json").write_text(json.dumps(record | changes))


def read_csv(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))
