"""How MPI starts and ends in a user's script."""

import os
import subprocess
from pathlib import Path

import pytest

RING = """
import numpy as np
from multigrain import halo

def ring(comm=None):
    grid = halo.Grid(6, periodic=True, comm=comm)
    u = np.full(grid.array_shape(), grid.rank)
    exchange = halo.Exchange(grid, u)
    exchange.run()
    assert (u[0], u[-1]) == ((grid.rank - 1) % grid.size, (grid.rank + 1) % grid.size)
    return grid, exchange
"""
WITH_MPI4PY = "from mpi4py import MPI\n"


def assert_clean(done):
    assert (done.returncode, done.stderr) == (0, "")


def test_a_plain_interpreter_needs_no_mpi4py_and_can_still_launch_jobs(run_script):
    script = """
import os, subprocess, sys
sys.modules["mpi4py"] = None
kept = ring()
if os.fork() == 0:
    sys.exit(0)
os.wait()
ring()
if len(sys.argv) == 1:
    subprocess.check_call([os.environ["MULTIGRAIN_MPIEXEC"], "-n", "2", sys.executable, __file__, "inner"])
print(kept[0].size)
"""
    done = run_script(RING + script, PYTHONWARNINGS="ignore::DeprecationWarning")
    assert_clean(done)
    assert sorted("".join(done.stdout.split())) == ["1", "2", "2"]


def test_a_ranks_fork_is_refused_the_other_ranks_and_its_failure_spares_the_job(run_script):
    script = """
import os
kept = ring()
if os.fork() == 0:
    ring()
assert os.wait()[1] != 0
ring()
"""
    done = run_script(RING + script, ranks=2)
    assert done.returncode == 0, done.stderr
    assert "this process was forked from a rank" in done.stderr


@pytest.mark.parametrize(
    "first", [WITH_MPI4PY + RING, RING + "early = ring()\n" + WITH_MPI4PY], ids=["mpi4py", "ours"]
)
def test_any_communicator_works_whichever_package_started_mpi(run_script, first):
    script = """
world = MPI.COMM_WORLD
part = world.Split(world.rank == 0, -world.rank)
grid, exchange = ring(part)
assert (grid.rank, grid.size) == (part.rank, part.size)
part.Free()
exchange.run()
ring(MPI.COMM_SELF)
ring(world.Create_cart([3]))
try:
    halo.Grid(6, comm=part)
except ValueError as error:
    assert "MPI_COMM_NULL" in str(error)
else:
    assert False
never_finished = exchange.start()
"""
    assert_clean(run_script(first + script, ranks=3))


def test_objects_may_outlive_mpi(run_script):
    script = """
import pytest
grid, exchange = ring()
MPI.Finalize()
with pytest.raises(ValueError, match="finalised"):
    exchange.run()
exchange.close()
with pytest.raises(ValueError, match="finalised"):
    halo.Grid(6)
"""
    assert_clean(run_script(WITH_MPI4PY + RING + script, ranks=2))


@pytest.mark.parametrize(
    ("start", "failure", "status"),
    [
        ("", "raise KeyError('lost')", 1),
        (WITH_MPI4PY, "raise KeyError('lost')", 1),
        ("", "raise SystemExit(7)", 7),
    ],
)
def test_a_rank_that_fails_ends_the_job(run_script, start, failure, status):
    script = f"""
grid, exchange = ring()
with grid, exchange:
    if grid.rank == 1:
        {failure}
    exchange.run()
    exchange.run()
"""
    done = run_script(start + RING + script, ranks=2)
    assert done.returncode == status
    assert "rank 1 has failed" in done.stderr
    assert status != 1 or "KeyError: 'lost'" in done.stderr


def test_other_threads_run_while_an_exchange_waits(run_script):
    script = """
import pathlib, threading, time
grid, exchange = ring()
flag = pathlib.Path("refused")

def interfere():
    while not flag.exists():
        try:
            exchange.rebind(0, np.full(grid.array_shape(), 0))
        except ValueError as error:
            assert "in use" in str(error)
            flag.touch()
        time.sleep(0.01)

if grid.rank == 0:
    threading.Thread(target=interfere).start()
while grid.rank == 1 and not flag.exists():
    time.sleep(0.01)
exchange.run()
"""
    assert_clean(run_script(RING + script, ranks=2))


def test_daemon_threads_end_with_the_interpreter_even_if_a_neighbour_has_left(run_script):
    script = """
import threading, time
from multigrain import rng
grid, exchange = ring()

def repeat(call):
    while True:
        call()

for call in exchange.run, lambda: rng.Philox().normal(100000):
    threading.Thread(target=repeat, args=[call], daemon=True).start()
time.sleep(0.05 + 0.1 * grid.rank)
"""
    assert_clean(run_script(RING + script, ranks=2))


def other_mpi():
    """The folder of an MPI of another family than the build's."""
    if "MULTIGRAIN_MPIS" not in os.environ:
        pytest.skip("MULTIGRAIN_MPIS names no other MPIs")
    version = subprocess.check_output([os.environ["MULTIGRAIN_MPIEXEC"], "--version"], text=True)
    return Path(os.environ["MULTIGRAIN_MPIS"]) / ("ompi5" if "HYDRA" in version else "mpich")


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_an_mpi4py_on_another_mpi_is_refused(run_script, scope):
    """The other library itself stands in for an extension that is linked to it."""
    library = other_mpi() / "lib/libmpi.so"
    script = f"""
import ctypes, sys, types
ctypes.CDLL("{library}", ctypes.{scope})
sys.modules["mpi4py.MPI"] = types.SimpleNamespace(__file__="{library}")
import multigrain
multigrain.halo.Grid(6)
"""
    done = run_script(script)
    assert done.returncode == 1
    assert f"MpiError: mpi4py uses the MPI library {library}" in done.stderr.splitlines()[-1]


def test_another_mpis_launcher_is_refused(run_script, monkeypatch):
    if other_mpi().name != "mpich":
        pytest.skip("MPICH refuses Open MPI's launcher by itself")
    monkeypatch.setenv("MULTIGRAIN_MPIEXEC", str(other_mpi() / "bin/mpiexec"))
    done = run_script(RING + "ring()", ranks=2)
    assert done.returncode != 0
    assert "2 processes were launched, but MPI sees each as a job of its own" in done.stderr
