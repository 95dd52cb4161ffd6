"""Runs on any number of ranks."""

import json
import os
import time

import numpy as np
import pytest

from multigrain import InputError, Meter
from multigrain.halo import Exchange, Grid


def test_the_record_has_the_keys_of_the_stored_sample(source):
    with Meter(unit="cells", device="cpu") as meter:
        time.sleep(0.02)
        meter.work = 500
    record, sample = meter.record, json.loads((source / "tests/formats/record-1.json").read_text())
    for section in ("time", "work", "traffic", "energy"):
        assert set(record[section]) >= set(sample[section])
    assert record["time"]["total_s"] >= record["placement"][Grid(1).rank]["solve_s"] >= 0.02
    assert record["work"]["per_s"] == 500 / record["time"]["solve_s"]
    assert record["config"] == {"ranks": Grid(1).size, "threads": 1, "device": "cpu"}
    assert record["traffic"]["messages"] is None


def test_traffic_is_that_of_the_block_alone():
    grid = Grid((12, 5), periodic=(True, False), ranks=(0, 1))
    with Exchange(grid, np.zeros(grid.array_shape())) as exchange:
        exchange.run()
        with Meter(exchanges=[exchange], device="cpu") as meter:
            for _ in range(3):
                exchange.run()
    assert meter.record["traffic"]["intra_node_bytes"] == (3 * grid.size * 2 * 5 * 8 if grid.size > 1 else 0)


def test_a_cluster_file_models_what_has_no_sensor(tmp_path):
    (tmp_path / "site.toml").write_text("price_per_kwh = 3.6e6\n[[node]]\ncpu_idle_w = 40\nrest_w = 10\n")
    with Meter(cluster=tmp_path / "site.toml", sysfs=tmp_path, device="cpu") as meter:
        time.sleep(0.01)
    joules = pytest.approx(50 * meter.record["time"]["solve_s"])
    assert (meter.record["energy"]["joules"], meter.record["energy"]["cost"]) == (joules, joules)


def test_a_mistake_in_a_cluster_file_is_named(tmp_path):
    (tmp_path / "site.toml").write_text("[[node]]\nrest_watts = 10\n")
    with pytest.raises(InputError, match="site.toml.*rest_watts"), Meter(cluster=tmp_path / "site.toml"):
        pass


@pytest.mark.parametrize("options", [{"threads": 0}, {"work": np.nan}, {"cluster": 1}, {"exchanges": [None]}])
def test_one_ranks_bad_option_is_refused_on_all(options):
    meter = Meter(**(options if Grid(1).rank == 0 else {}))
    with pytest.raises(InputError, match="^meter on rank 0: "), meter:
        pass


def test_the_meter_leaves_the_binding_alone():
    cores = os.sched_getaffinity(0)
    with Meter():
        assert os.sched_getaffinity(0) == cores


def test_a_block_that_fails_gives_no_record():
    with pytest.raises(KeyError), Meter() as meter:
        raise KeyError
    with pytest.raises(InputError, match="without an exception"):
        _ = meter.record


def test_cupy_work_is_drained_and_its_energy_measured(cupy, stall):
    stream = cupy.cuda.Stream(non_blocking=True)
    with Meter() as meter, stream:
        for _ in range(14):
            stall()
    assert stream.done
    gpus = [part for part in meter.record["energy"]["parts"] if part["kind"] == "gpu"]
    assert gpus and all(part["origin"] == "measured" and part["joules"] > 0 for part in gpus)
