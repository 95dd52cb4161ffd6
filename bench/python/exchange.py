#!/usr/bin/env python3
"""Times a halo exchange from Python beside the same one from C++, in one process and on the same array.

Run it with the interpreter that the package was built for, alone or under mpirun.
"""

import argparse
import ctypes
import importlib
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

BUILD = Path(os.environ.get("MULTIGRAIN_BUILD") or Path(__file__).resolve().parents[2] / "build")
sys.path.insert(0, str(BUILD / "python"))

from multigrain import halo  # noqa: E402

CPP = ctypes.CDLL(str(BUILD / "bin/bench-python-exchange.so"))
CPP.make_exchange.argtypes = ctypes.c_void_p, ctypes.c_int64, ctypes.c_bool
CPP.make_exchange.restype = ctypes.c_void_p
CPP.run_exchanges.argtypes = ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p
CPP.start_and_finish_exchanges.argtypes = CPP.run_exchanges.argtypes
CPP.destroy_exchange.argtypes = (ctypes.c_void_p,)
BURST = 200


def run(exchange: halo.Exchange) -> None:
    for _ in range(BURST):
        exchange.run()


def start_and_finish(exchange: halo.Exchange) -> None:
    for _ in range(BURST):
        exchange.start().finish()


def with_block(exchange: halo.Exchange) -> None:
    for _ in range(BURST):
        with exchange.start():
            pass


def times_us(bursts: list[Callable[[], object]], drain: Callable[[], object], repeats: int) -> Any:
    """The time of one exchange, by repeat and kind of burst. The kinds take turns."""
    times = np.empty((repeats, len(bursts)))
    for repeat, kind in np.ndindex(times.shape):
        begin = time.perf_counter()
        bursts[kind]()
        drain()
        times[repeat, kind] = (time.perf_counter() - begin) * 1e6 / BURST
    return times


def compare(xp: Any, side: int, transport: Literal["staged", "ipc"], repeats: int) -> None:
    on_gpu = xp.__name__ == "cupy"
    stream = xp.cuda.Stream(non_blocking=True).use() if on_gpu else None
    grid = halo.Grid((side, side), periodic=True, ranks=(0, 1))
    u = xp.zeros(grid.array_shape())
    twin = CPP.make_exchange(u.data.ptr if on_gpu else u.ctypes.data, side, transport == "ipc")
    arguments = twin, BURST, stream.ptr if stream else None
    with halo.Exchange(grid, u, transport=transport) as exchange:
        bursts: list[Callable[[], object]] = [
            partial(CPP.run_exchanges, *arguments),
            partial(run, exchange),
            partial(CPP.start_and_finish_exchanges, *arguments),
            partial(start_and_finish, exchange),
            partial(with_block, exchange),
        ]
        times = times_us(bursts, stream.synchronize if stream else lambda: None, repeats)
    CPP.destroy_exchange(twin)
    if grid.rank == 0:
        more = times[:, [1, 3, 4]] - times[:, [0, 2, 2]]
        cells = [f"{np.median(times[:, 0]):.2f}", *(f"{us:+.2f}" for us in np.median(more, axis=0))]
        print(f"| {xp.__name__} | {grid.size} | {side}² | {transport} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arrays", choices=["numpy", "cupy"])
    parser.add_argument(
        "--sides", type=int, nargs="+", default=[32, 512], help="of the whole grids, in cells"
    )
    parser.add_argument("--repeats", type=int, default=101, help="bursts of each kind")
    options = parser.parse_args()
    xp = importlib.import_module(options.arrays)
    job = halo.Grid(1)
    if job.rank == 0:
        print(
            "| Arrays | Ranks | Grid | Transport | C++, µs | `run()` | `start().finish()` | `with start()` |"
        )
        print("|---|--:|--:|---|--:|--:|--:|--:|")
    for side in options.sides:
        compare(xp, side, "staged", options.repeats)
        if job.size > 1:
            compare(xp, side, "ipc", options.repeats)


if __name__ == "__main__":
    main()
