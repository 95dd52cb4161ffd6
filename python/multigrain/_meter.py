from __future__ import annotations

import json
import math
import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from multigrain import _core
from multigrain._arguments import agreement, whole_number
from multigrain._communicator import Communicator
from multigrain.errors import InputError
from multigrain.halo import Exchange, Statistics


class Meter:
    """Measures the time and energy of a `with` block over all ranks, and then gives the run `record`.

    Entering and leaving are collective. `work` is the whole job's, in `unit`, and may be set inside the
    block. The traffic is that of `exchanges`, which must stay open. `cluster` names a cluster file, whose
    power model takes each rank to keep `threads` cores busy. Unless `device` is "cpu", each rank's current
    GPU is measured too.
    """

    def __init__(
        self,
        *,
        work: float = 0,
        unit: str = "",
        exchanges: Sequence[Exchange] = (),
        device: Literal["auto", "cpu", "gpu"] = "auto",
        threads: int = 1,
        cluster: str | os.PathLike[str] | None = None,
        sysfs: str | os.PathLike[str] = "/sys",
        comm: Communicator | None = None,
    ) -> None:
        self.work = work
        self.unit = unit
        self._exchanges = exchanges
        self._comm = comm
        self._options = device, threads, cluster, sysfs
        self._running: _core.Meter | None = None
        self._record: dict[str, Any] | None = None

    @property
    def record(self) -> dict[str, Any]:
        """Every rank has the times, the joules and the cost. Only rank 0 has each part of the energy."""
        if self._record is None:
            raise InputError("a meter has its record once its `with` block has ended without an exception")
        return self._record

    def __enter__(self) -> Meter:
        if self._running is not None:
            raise InputError("this meter is running; make another for an inner block")
        self._record = None
        device, threads, cluster, sysfs = self._options
        with agreement(partial(_core.agree, self._comm), "meter"):
            _amount_of(self.work)
            threads = whole_number(threads, "threads", 1, 2**31 - 1)
            files = None if cluster is None else os.fsdecode(cluster), os.fsdecode(sysfs)
            self._exchanges = list(self._exchanges)
            self._before = [exchange.statistics() for exchange in self._exchanges]
        meter = _core.Meter.make(self._comm, str(device), threads, *files)
        _drain_gpu(meter)
        meter.start()
        self._running = meter
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        meter, self._running = self._running, None
        if meter is None:
            return
        try:
            if kind is None:  # otherwise the other ranks may never come
                _drain_gpu(meter)
                record = json.loads(meter.stop(_amount_of(self.work), str(self.unit), self._activity()))
                first = record["placement"][0]
                ranks = len(record["placement"])
                record["config"] = {"ranks": ranks, "threads": first["threads"], "device": first["device"]}
                self._record = record
        finally:
            meter.drop()

    def _activity(self) -> Statistics | None:
        if not self._exchanges:
            return None
        totals: list[Any] = [0] * len(Statistics._fields)
        for exchange, before in zip(self._exchanges, self._before, strict=True):
            totals = [
                total + now - then
                for total, now, then in zip(totals, exchange.statistics(), before, strict=True)
            ]
        return Statistics(*totals)


def _amount_of(work: float) -> float:
    if not 0 <= float(work) < math.inf:
        raise InputError(f"work must be a finite number of at least 0, not {work!r}")
    return float(work)


def _drain_gpu(meter: _core.Meter) -> None:
    if meter.on_gpu() and (cupy := sys.modules.get("cupy")):
        cupy.cuda.runtime.deviceSynchronize()
