"""Prices change a study's costs, and none of its runs."""

import json
import shutil
from pathlib import Path

import pytest
from study.common.cluster import read_cluster
from study.common.prices import cost_of
from study.common.runs import Run
from study.common.setting import Setting
from study.common.toml_file import Entry
from study.results.reading import read_results
from support import SOURCE, mg_study, read_csv, write_study

STUDY = "repeats = 1\nwarmup = 0\ncluster = 'site.toml'\nlaunch.launcher = 'none'\n"
STUDY += "[[sweep]]\ncommand = ['true']\n"
SITE = "price_per_kwh = {}\n[[node]]\ncpu_idle_w = {}\nprice_per_hour = {}\n"


def run(folder, per_kwh=0.25, watts=100, per_hour=0):
    """True if it made a run."""
    (folder / "site.toml").write_text(SITE.format(per_kwh, watts, per_hour))
    outcome = mg_study("run", write_study(folder, STUDY), "--out", folder / "out")
    assert outcome.returncode == 0, outcome.stderr
    return "run 1" in outcome.stderr


def first_run(out):
    return read_results(out).workloads[0].results[0].runs[0]


def test_the_report_takes_the_prices_of_the_day(tmp_path):
    run(tmp_path)
    (tmp_path / "site.toml").write_text(SITE.format(0.5, 100, 7200))
    assert mg_study("report", tmp_path / "out").returncode == 0
    (row,) = read_csv(tmp_path / "out/runs.csv")
    expected = 0.5 * float(row["energy_j"]) / 3.6e6 + 2 * float(row["time_s"])
    assert float(row["cost"]) == pytest.approx(expected, rel=1e-4)


def test_new_prices_keep_the_runs_and_new_powers_do_not(tmp_path):
    assert run(tmp_path)
    assert not run(tmp_path, per_kwh=0.5) and not run(tmp_path, per_hour=3)
    (tmp_path / "site.toml").write_text(SITE.format(0.25, 200, 0))
    assert "have changed since these runs" in read_results(tmp_path / "out").notes[0]
    assert run(tmp_path, watts=200)
    assert not run(tmp_path, per_kwh=1)


def test_without_the_cluster_file_the_cost_is_the_one_that_the_run_recorded(tmp_path):
    run(tmp_path, per_hour=0.03)
    (tmp_path / "site.toml").unlink()
    priced = first_run(tmp_path / "out")
    assert priced.value("energy", "cost") == pytest.approx(
        json.loads(priced.path.read_text())["energy"]["cost"]
    )


def test_a_folder_of_format_1_keeps_its_runs_under_new_prices(tmp_path):
    sample = shutil.copytree(SOURCE / "tests/formats/study-folder-1-priced", tmp_path / "sample")
    site = (sample / "site.toml").read_text()
    before = first_run(sample / "out").value("energy", "cost")
    for price in (0.5, 1.0):
        (sample / "site.toml").write_text(site.replace("0.25", str(price)))
        outcome = mg_study("run", sample / "study.toml", "--out", sample / "out")
        assert outcome.returncode == 0 and "run 1" not in outcome.stderr, outcome.stderr
        assert first_run(sample / "out").value("energy", "cost") == pytest.approx(before * price / 0.25)


@pytest.mark.parametrize(
    ("hosts", "cost"), [(["GPU1"], 2 + 2 * 5), (["GPU1", "cpu7"], 13), (["login"], None)]
)
def test_each_host_and_gpu_in_use_has_its_nodes_price(hosts, cost):
    nodes = [
        {"hosts": "gpu*", "price_per_hour": 2, "gpu_price_per_hour": 5},
        {"hosts": "cpu?", "price_per_hour": 1},
    ]
    record = {
        "placement": [{"host": host} for host in hosts * 2],
        "time": {"solve_s": 3600},
        "energy": {"parts": [{"host": "GPU1", "kind": kind} for kind in ("cpu", "gpu", "gpu")]},
    }
    assert cost_of(Run(Path(), record, Setting("w")), read_cluster(Entry({"node": nodes}, Path()))) == cost


@pytest.mark.parametrize(("server", "cost"), [("gpu1:7460", 1 + 5), ("gpu2:7460", None)])
def test_a_remote_gpu_has_the_price_of_its_servers_node(server, cost):
    nodes = [
        {"hosts": "gpu1", "price_per_hour": 2, "gpu_price_per_hour": 5},
        {"hosts": "cpu?", "price_per_hour": 1},
    ]
    record = {
        "placement": [{"host": "cpu7", "gpu_server": server}],
        "time": {"solve_s": 3600},
        "energy": {"parts": [{"host": server, "kind": "gpu"}]},
    }
    assert cost_of(Run(Path(), record, Setting("w")), read_cluster(Entry({"node": nodes}, Path()))) == cost
