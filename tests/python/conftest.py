import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest


@pytest.fixture
def cupy():
    if os.environ.get("MULTIGRAIN_REQUIRE_GPU") != "1":
        module = pytest.importorskip("cupy")
        if not module.is_available():
            pytest.skip("no GPU")
    return __import__("cupy")


@pytest.fixture(params=["numpy", "cupy"])
def xp(request):
    """The module of the arrays. `-k cupy` picks the tests that need a GPU."""
    return request.getfixturevalue("cupy") if request.param == "cupy" else __import__("numpy")


@pytest.fixture
def run_script(tmp_path):
    """Runs a user's script, in a plain interpreter or on so many ranks."""

    def run(text, ranks=0, **variables):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(text))
        launcher = [os.environ.get("MULTIGRAIN_MPIEXEC", "mpiexec"), "-n", str(ranks)] if ranks else []
        return subprocess.run(
            [*launcher, sys.executable, "-B", script],
            env=os.environ | variables,
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


@pytest.fixture
def source():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def stall(cupy):
    """Keeps the current stream busy for 50 ms, in which work on another stream would overtake it."""
    code = 'extern "C" __global__ void stall() { for (auto end = clock64() + 100000000; clock64() < end;); }'
    kernel = cupy.RawKernel(code, "stall")
    return lambda: kernel((1,), (1,), ())
