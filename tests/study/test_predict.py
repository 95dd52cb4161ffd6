"""Predictions from made-up records, which follow laws that the models are not told."""

import json
import math
import random
import re

import pytest
from forecasts import forecast
from study.cli import main
from study.predict.candidates import choose, pareto_front
from study.predict.question import Network
from study.results.reading import read_results
from support import read_csv, write_record

NODES = 1, 2, 4, 8, 16, 32, 64, 128
WATTS = {"cpu": 300, "gpu": 1200}


def true_seconds(device, nodes):
    """The GPU computes ten times as fast, but its messages are slower."""
    if device == "cpu":
        return 0.5 + 400 / nodes + 0.2 * math.log2(nodes)
    return 0.5 + 40 / nodes + 3 * math.sqrt(nodes - 1)


def write_sweep(folder, seed=0, noise=0.03, law=true_seconds):
    draw = random.Random(seed)
    for device, watts in WATTS.items():
        for nodes in NODES:
            for _ in range(3):
                seconds = law(device, nodes) * draw.gauss(1, noise)
                joules = watts * nodes * seconds
                parts = [{"joules": joules, "origin": "measured"}]
                energy = {
                    "joules": joules,
                    "complete": True,
                    "parts": parts,
                    "cost": nodes * seconds * (1 + 19 * (device == "gpu")),
                }
                traffic = {
                    "messages": 1000 * nodes * (nodes > 1),
                    "inter_node_bytes": 4e9 * (math.sqrt(nodes) - 1),
                }
                slots = [
                    {"host": f"n{i}", "threads": 16, "device": device, "resident_bytes": 64e9 / nodes}
                    for i in range(nodes)
                ]
                write_record(
                    folder, seconds, size=[1000, 1000], energy=energy, traffic=traffic, placement=slots
                )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("sweep")
    write_sweep(path)
    return path


@pytest.mark.parametrize("seed", range(8))
def test_a_known_crossover_is_found_within_one_step_of_the_sweep(tmp_path, seed):
    write_sweep(tmp_path, seed)
    truth = next(n for n in range(1, 129) if true_seconds("cpu", n) < true_seconds("gpu", n))
    (found,) = forecast(tmp_path).crossovers("time")
    assert found.winner == "cpu" and not found.extrapolated
    assert truth / 2 <= found.low <= found.nodes <= found.high <= 2 * truth


@pytest.mark.parametrize(
    ("objective", "limits", "device", "nodes"),
    [
        ("time", {}, "cpu", 128),
        ("energy", {}, "gpu", 1),
        ("cost", {"deadline_s": 30}, "cpu", 16),
        ("time", {"power_cap_w": 3000}, "gpu", 2),
        ("energy", {"memory_bytes": 40e9}, "gpu", 2),
        ("edp", {}, "cpu", 128),
    ],
)
def test_the_best_setting_keeps_to_the_limits(folder, objective, limits, device, nodes):
    result = forecast(folder, nodes=NODES, **limits)
    best = choose(result.candidates, objective, result.question).best.setting
    assert (best.device, best.nodes) == (device, nodes)


def test_no_candidate_on_the_front_is_beaten_in_both(folder):
    candidates = forecast(folder).candidates
    beaten = [
        a
        for a in candidates
        if any(all(b.value(k) < a.value(k) for k in ("time", "energy")) for b in candidates)
    ]
    assert set(pareto_front(candidates)) == set(candidates) - set(beaten)


def test_unmeasured_counts_have_intervals_and_extrapolation_is_marked(folder):
    between, beyond = forecast(folder, nodes=[24, 512]).candidates[:2]
    assert (between.source, beyond.source) == ("predicted", "extrapolated in nodes")
    assert between.time.min() < true_seconds("cpu", 24) < between.time.max()
    assert between.value("time") == pytest.approx(true_seconds("cpu", 24), rel=0.05)
    assert between.value("power") == pytest.approx(24 * 300, rel=0.01)


def test_another_network_changes_only_its_own_terms(tmp_path):
    write_sweep(tmp_path, noise=0, law=lambda _, nodes: 100 / nodes + 2 * math.log2(nodes))
    result = forecast(tmp_path, nodes=[4])
    assert result.under(Network("", 0.5, 1, True))[0].value("time") == pytest.approx(25 + 2)
    # On 4 nodes, each sends 1000 messages and 1e9 bytes.
    assert result.under(Network("", 1e-3, 1e8, False))[0].value("time") == pytest.approx(25 + 1 + 10)


def test_two_nodes_that_lost_on_a_slow_network_win_on_a_fast_one(tmp_path, capsys):
    write_record(tmp_path, 0.5, threads=1)
    slots = [
        {"rank": i, "host": f"n{i}", "threads": 1, "device": "cpu", "comm_s": 0.6 + i / 50} for i in (0, 1)
    ]
    traffic = {"messages": 200, "inter_node_bytes": 2e7}
    write_record(tmp_path, 0.86, placement=slots, traffic=traffic)
    assert main(["predict", str(tmp_path), "--network", "30us,10gbit"]) == 0
    assert "on the network 30us,10gbit: 2 cores on 2 nodes" in " ".join(capsys.readouterr().out.split())
    (advice,) = json.loads((tmp_path / "prediction.json").read_text())["workloads"]
    assert advice["networks"][0]["best"]["time_s"] == pytest.approx(0.26 + 100 * 30e-6 + 1e7 / 1.25e9)


def test_held_out_sizes_and_cores_show_how_well_the_model_fits(tmp_path):
    for name, bend in (("smooth", 1), ("broken", 3)):
        (tmp_path / name).mkdir()
        for side in (100, 200, 400, 800):
            for threads in (1, 2, 4, 8):
                seconds = 0.01 + side**2 * 1e-5 * (0.05 + 1 / threads) * (bend if threads == 4 else 1)
                write_record(
                    tmp_path / name, seconds, threads=threads, size=[side, side], work={"amount": 7 * side**2}
                )
    assert max(map(max, forecast(tmp_path / "smooth").held_out.values())) < 1e-6
    assert max(forecast(tmp_path / "broken").held_out["core counts"]) > 0.5


def test_equal_devices_are_too_close_to_call(tmp_path, capsys):
    write_sweep(tmp_path, law=lambda _, nodes: true_seconds("cpu", nodes))
    assert main(["predict", str(tmp_path), "--objective", "time", "--nodes", "4"]) == 0
    assert "Too close to call" in " ".join(capsys.readouterr().out.split())


def test_the_command_writes_its_advice(tmp_path, capsys):
    write_sweep(tmp_path)
    assert main(["predict", str(tmp_path), "--deadline", "1ms", "--network", "2us,100gbit"]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "no candidate is known to meet the limits" in said and "CPU nodes take the lead in time" in said
    (advice,) = json.loads((tmp_path / "prediction.json").read_text())["workloads"]
    assert advice["best"]["time"] is None and advice["held_out"]["node counts"]["median_error"] < 0.1
    assert main(["predict", str(tmp_path), "--power-cap", "5 horses"]) == 2
    assert len(read_results(tmp_path).gaps) == 0


def test_runs_on_one_node_say_nothing_of_more_unless_the_network_is_described(tmp_path, capsys):
    for side in (100, 200, 400):
        slots = [{"rank": rank, "host": "n0", "threads": 1, "device": "cpu"} for rank in range(2)]
        traffic = {"messages": 200, "intra_node_bytes": 1600 * side}
        write_record(tmp_path, 1e-4 * side**2, size=[side, side], placement=slots, traffic=traffic)
    assert main(["predict", str(tmp_path), "--nodes", "1024"]) == 2
    assert "measure on 256 nodes" in capsys.readouterr().err
    assert main(["predict", str(tmp_path), "--nodes", "1,4", "--network", "2us,100gbit"]) == 0
    assert main(["predict", str(tmp_path), "--nodes", "1,1024", "--network", "2us,100gbit"]) == 2
    assert [c.setting.nodes for c in forecast(tmp_path, nodes=[1, 1024]).candidates] == [1]


@pytest.mark.parametrize("repeats", [(0.85, 1.15), (0.3, 1, 1.7)])
def test_few_repeats_have_one_positive_interval_in_the_report_and_the_prediction(tmp_path, capsys, repeats):
    for seconds in repeats:
        write_record(tmp_path, seconds, joules=100 + 50 * seconds)
    said = []
    for command in ("report", "predict"):
        assert main([command, str(tmp_path)]) == 0
        said.append(re.search(r"1\.00 s \(.*?\)", " ".join(capsys.readouterr().out.split()))[0])
    assert said[0] == said[1]
    (reported,), (predicted,) = (read_csv(tmp_path / name) for name in ("summary.csv", "prediction.csv"))
    for column in ("time_s_low", "time_s_high", "energy_j_low", "energy_j_high"):
        assert float(reported[column]) == float(predicted[column]) > 0


@pytest.mark.parametrize("repeats", [1, 3])
def test_the_advice_is_the_smallest_setting_that_is_as_fast_as_the_best(tmp_path, repeats):
    for nodes, seconds in ((64, 38.7), (1024, 38.6)):
        for repeat in range(repeats):
            write_record(tmp_path, seconds + repeat / 1000, nodes=nodes)
    result = forecast(tmp_path)
    choice = choose(result.candidates, "time", result.question)
    assert [candidate.setting.nodes for candidate in (choice.best, *choice.tied)] == [64, 1024]


def test_runs_of_another_problem_are_not_fitted(tmp_path):
    for threads, iterations, sides in ((1, 20, (100, 200, 300)), (2, 4000, (100, 200, 400))):
        for side in sides:
            config = {"size": [side, side], "iterations": iterations}
            write_record(tmp_path, 1e-6 * side**2 * iterations / threads, threads=threads, config=config)
    for size, threads, seconds in (((), 2, 320), ((300, 300), 1, 1.8)):
        (candidate,) = forecast(tmp_path, size=size).candidates
        assert candidate.setting.threads == threads
        assert candidate.value("time") == pytest.approx(seconds, rel=0.05)
