"""Reports from made-up records, whose right figures are known."""

import json
import re
import shutil

import pytest
from study.common import InputError
from study.report.page import write_report
from study.results.estimate import mean_of, ratio
from study.results.reading import read_results
from support import SOURCE, read_csv, write_record

SAMPLE = SOURCE / "tests/formats/record-1.json"


def summary(folder, device):
    return [row for row in read_csv(folder / "summary.csv") if row["device"] == device]


def test_speedup_and_energy_gain_of_known_records(tmp_path):
    write_record(tmp_path, 992, "cpu", joules=934.8 * 3600)
    write_record(tmp_path, 21, "gpu", joules=16.4 * 3600)
    verdict = " ".join(write_report(tmp_path).split())
    assert "speedup 47.2, energy gain 57.0" in verdict
    page = (tmp_path / "report.html").read_text()
    assert re.search("<h2>(.*?)</h2>", page)[1] == "Verdict"
    assert "47.2×" in page and "57.0×" in page
    assert not re.search(r'(src|href)="(?!data:)', page)


def test_intervals_are_students():
    # Student's t for 95% is 4.303 with 2 degrees of freedom, and 2.776 with 4.
    mean = mean_of([9, 10, 11])
    assert mean.high == pytest.approx(10 * 2.718282 ** (4.303 * 0.1 / 3**0.5), rel=1e-4)
    assert mean_of([-1, 0, 1]).low == pytest.approx(-4.303 / 3**0.5, rel=1e-4)
    gain = ratio(mean, mean_of([0.9, 1, 1.1]))
    assert gain.high == pytest.approx(10 * 2.718282 ** (2.776 * 0.1 * (2 / 3) ** 0.5), rel=1e-3)


def test_the_gpu_meets_three_baselines(tmp_path):
    for seconds, nodes, threads in ((640, 1, 1), (48, 1, 16), (26, 2, 16), (16, 4, 16)):
        write_record(tmp_path, seconds, nodes=nodes, threads=threads)
    write_record(tmp_path, 4, "gpu", nodes=1)
    write_record(tmp_path, 2, "gpu", nodes=4)
    write_report(tmp_path)
    row = summary(tmp_path, "gpu")[1]
    assert [row[f"speedup_vs_{key}"] for key in ("one_core", "one_cpu_node", "equal_cpu_nodes")] == [
        "320",
        "24",
        "8",
    ]
    assert (row["speedup"], row["efficiency"], row["energy_gain_vs_one_core"]) == ("2", "0.5", "")
    lines = [json.loads(line) for line in (tmp_path / "extrap-jacobi-cpu.jsonl").read_text().splitlines()]
    assert {
        "params": {"nodes": 2, "threads": 16},
        "callpath": "jacobi->cpu",
        "metric": "time_s",
        "value": 26,
    } in lines


def test_the_verdict_takes_each_device_at_its_best(tmp_path):
    for device, nodes, seconds, joules in (
        ("cpu", 1, 100, 900),
        ("cpu", 8, 15, 1000),
        ("gpu", 1, 20, 300),
        ("gpu", 8, 30, 4000),
    ):
        write_record(tmp_path, seconds, device, nodes, joules=joules)
    verdict = " ".join(write_report(tmp_path).split())
    for words in (
        "The CPU wins on time; the GPU wins on energy.",
        "speedup 0.750",
        "energy gain 3.00",
        "between 1 and 8 nodes",
    ):
        assert words in verdict


def test_a_wrong_answer_enters_no_speedup(tmp_path):
    write_record(tmp_path, 10)
    write_record(tmp_path, 1, "gpu", results={"checksum": "wrong"})
    verdict = write_report(tmp_path)
    assert "disagrees" in verdict and "GPU wins" not in verdict
    (row,) = summary(tmp_path, "gpu")
    assert (row["marks"], row["speedup"], row.get("speedup_vs_one_cpu_node")) == (
        "answer disagrees",
        "",
        None,
    )


def price(value):
    return {"driver": "pricer", "results": {"trades": [{"price": value, "std_error": 0.01}]}}


def concentration(value):
    results = {"probes": [{"values": {"A": [0, value]}}], "budget": {"A": {"initial": 1, "final": 1}}}
    return {"driver": "multisplit", "results": results}


@pytest.mark.parametrize(
    ("answer", "device", "value", "disagrees"),
    [
        (price, "gpu", 5.001, False),
        (price, "gpu", 5.1, True),
        (price, "cpu", 5.001, True),
        (concentration, "cpu", 5.001, False),
        (concentration, "gpu", 5.1, True),
    ],
)
def test_each_driver_has_its_own_measure_of_agreement(tmp_path, answer, device, value, disagrees):
    write_record(tmp_path, 2, **answer(5))
    write_record(tmp_path, 1, device, nodes=2, **answer(value))
    assert [result.disagrees for result in read_results(tmp_path).workloads[0].results] == [False, disagrees]


def test_overlapping_times_are_too_close_to_call(tmp_path):
    for seconds in (9, 10, 11):
        write_record(tmp_path, seconds)
        write_record(tmp_path, seconds - 0.5, "gpu")
    assert "Too close to call for time" in write_report(tmp_path)


@pytest.mark.parametrize(
    ("kind", "complete", "reason"), [("rest", True, "different things"), ("gpu", False, "incomplete")]
)
def test_energies_that_cover_other_things_give_no_gain(tmp_path, kind, complete, reason):
    write_record(tmp_path, 10, joules=1000)
    parts = [{"kind": kind, "joules": 100, "origin": "modelled"}]
    write_record(tmp_path, 1, "gpu", energy={"joules": 100, "complete": complete, "parts": parts})
    assert reason in " ".join(write_report(tmp_path).split())
    assert summary(tmp_path, "gpu")[0]["energy_gain_vs_one_cpu_node"] == ""


def test_shared_cards_and_machines_are_marked(tmp_path):
    slots = [
        {"host": host, "machine": 7, "threads": 1, "device": "gpu", "gpu_uuid": "GPU-a"} for host in "ab"
    ]
    write_record(tmp_path, 1, placement=slots)
    assert read_results(tmp_path).workloads[0].results[0].marks == ["shared GPU", "virtual nodes"]


def test_a_record_of_format_1_still_opens(tmp_path):
    shutil.copy(SAMPLE, tmp_path)
    write_report(tmp_path)
    (row,) = read_csv(tmp_path / "runs.csv")
    assert (row["size"], row["ranks"], row["variant"], row["intra_node_bytes"]) == (
        "513x513",
        "2",
        "persistent",
        "3414528",
    )
    assert float(row["load_balance"]) == pytest.approx(0.082043106 / 0.116458068)
    assert float(row["communication_efficiency"]) == pytest.approx(0.116458068 / 0.117525726)
    assert '<td class="number modelled">≈12.4 J' in (tmp_path / "report.html").read_text()


def test_a_damaged_or_newer_record_is_a_named_gap(tmp_path):
    write_record(tmp_path, 1, format=2)
    with pytest.raises(InputError, match="0.json: format 2 needs a newer"):
        read_results(tmp_path)
    write_record(tmp_path, 1, placement=[])
    (tmp_path / "cut.json").write_text('{"format": 1, "dri')
    write_record(tmp_path, 1)
    assert len(read_results(tmp_path).gaps) == 3


def times(folder):
    """The mean time of each setting, by workload."""
    return {w.name: [result.time_s.value for result in w.results] for w in read_results(folder).workloads}


def write_command(folder, seconds, command, device="cpu", **more):
    config = {"command": command.split()}
    write_record(folder, seconds, device, driver="monitor", config=config, results={"exit_status": 0}, **more)


def test_unplanned_runs_of_other_problems_are_neither_averaged_nor_compared(tmp_path):
    for seconds, device, path, checksum in (
        (10, "cpu", "a/plate.toml", "a"),
        (12, "cpu", "./a/plate.toml", "a"),
        (1, "gpu", "/home/copy.toml", "a"),
        (90, "cpu", "b/plate.toml", "b"),
        (5, "gpu", None, "c"),
    ):
        config = {"input": path, "size": [9, 9]}
        write_record(tmp_path, seconds, device, config=config, results={"checksum": checksum})
    assert times(tmp_path) == {"jacobi a/plate.toml": [11, 1], "jacobi b/plate.toml": [90], "jacobi": [5]}
    write_report(tmp_path)
    assert [row["speedup_vs_one_cpu_node"] for row in summary(tmp_path, "gpu")] == ["11", ""]


def test_inputs_of_other_work_on_one_layout_are_other_problems(tmp_path):
    for amount in (10, 30):
        write_record(tmp_path, amount, config={"input": f"{amount}.toml", "size": 9}, work={"amount": amount})
    assert times(tmp_path) == {"jacobi 10.toml": [10], "jacobi 30.toml": [30]}


def test_an_input_for_each_size_or_run_is_one_workload(tmp_path):
    for seconds, size, threads in ((3, 16, 1), (5, 16, 1), (2, 16, 2), (16, 32, 1), (64, 64, 1)):
        config = {"input": f"run{seconds}/case.toml", "size": [size, size]}
        write_record(tmp_path, seconds, threads=threads, config=config, results={"checksum": size})
    assert times(tmp_path) == {"jacobi": [4, 2, 16, 64]}


def test_other_commands_are_neither_averaged_nor_compared(tmp_path):
    for seconds, command in ((1, "sleep 1.0"), (1.4, "sleep 1.4")):
        write_command(tmp_path, seconds, command)
    assert times(tmp_path) == {"sleep 1.0": [1], "sleep 1.4": [1.4]}
    for seconds, command in ((1.5, "sleep 1.0"), (7, "new/sleep 1.4")):
        write_command(tmp_path, seconds, command)
    assert times(tmp_path) == {"sleep 1.0": [1.25], "sleep 1.4": [1.4], "new/sleep 1.4": [7]}


def test_runs_on_other_hardware_or_of_another_version_are_variants(tmp_path):
    for seconds, model, version in ((9, "Xeon", "1"), (11, "Xeon", "1"), (5, "EPYC", "1"), (4, "EPYC", "2")):
        slots = [{"host": "n0", "threads": 1, "device": "cpu", "model": model}]
        write_record(tmp_path, seconds, placement=slots, version=version)
    (workload,) = read_results(tmp_path).workloads
    assert {result.setting.variant: result.time_s.value for result in workload.results} == {
        "Xeon version 1": 10,
        "EPYC version 1": 5,
        "EPYC version 2": 4,
    }


def test_a_record_that_lacks_ranks_is_a_gap(tmp_path):
    write_record(tmp_path, 10)
    write_record(tmp_path, 1, config={"ranks": 4})
    assert times(tmp_path) == {"jacobi": [10]}
    assert "not all ranks reported" in read_results(tmp_path).gaps[0]


def test_a_command_that_only_follows_the_layout_is_one_workload(tmp_path):
    write_command(tmp_path, 8, "./solve -j1 --on=cpu mesh", threads=1)
    write_command(tmp_path, 2, "solve -j4 --on=cpu mesh", threads=4)
    write_command(tmp_path, 1, "solve -j1 --on=gpu mesh", "gpu", threads=1)
    assert times(tmp_path) == {"solve": [8, 2, 1]}


def test_commands_that_state_their_work_are_sizes_and_variants(tmp_path):
    write_command(tmp_path, 1, "solve small", work={"amount": 100})
    write_command(tmp_path, 8, "solve large", work={"amount": 800})
    (workload,) = read_results(tmp_path).workloads
    assert [(r.setting.size, r.setting.variant) for r in workload.results] == [((100,), ""), ((800,), "")]
    write_command(tmp_path, 8, "solve large", work={"amount": 800})
    for _ in range(2):
        write_command(tmp_path, 6, "solve large --tuned", work={"amount": 800})
    write_command(tmp_path, 2, "solve large -sf gpu", "gpu", work={"amount": 800})
    assert sorted(times(tmp_path)["solve"]) == [1, 2, 6, 8]
    assert "speedup 3.00" in " ".join(write_report(tmp_path).split())


def test_unplanned_runs_of_another_tuning_are_variants(tmp_path):
    for seconds, depth in ((8, 1), (10, 1), (2, 32)):
        write_record(tmp_path, seconds, config={"depth": depth, "split": "even"})
    (workload,) = read_results(tmp_path).workloads
    assert {r.setting.variant: r.time_s.value for r in workload.results} == {"depth 1": 9, "depth 32": 2}


def test_an_examples_runs_of_other_lengths_are_not_averaged(tmp_path):
    for steps in (10, 100):
        write_record(tmp_path, steps, driver="diffusion", config={"size": "9x9x9", "steps": steps})
    assert times(tmp_path) == {"diffusion": [10, 100]}


def write_job(folder, seconds, *parts):
    """Each part is a command, and the ranks that ran it."""
    commands = [{"command": command.split(), "ranks": ranks} for command, ranks in parts]
    config = {"command": commands[0]["command"]} | ({"commands": commands} if len(parts) > 1 else {})
    write_record(folder, seconds, nodes=3, driver="monitor", config=config, results={"exit_status": 0})


def test_jobs_that_differ_beyond_rank_0_are_no_repeats(tmp_path):
    write_job(tmp_path, 1, ("ocean", [0, 1, 2]))
    write_job(tmp_path, 2, ("ocean", [0]), ("air coarse", [1, 2]))
    write_job(tmp_path, 4, ("ocean", [0]), ("air fine", [1, 2]))
    write_job(tmp_path, 8, ("ocean", [0, 1]), ("air fine", [2]))
    assert times(tmp_path) == {
        "ocean": [1],
        "-n 1 ocean : -n 2 air coarse": [2],
        "-n 1 ocean : -n 2 air fine": [4],
        "-n 2 ocean : -n 1 air fine": [8],
    }


def test_the_same_coupled_job_is_a_repeat_however_its_programs_are_named(tmp_path):
    write_job(tmp_path, 2, ("ocean", [0]), ("./air", [1, 2]))
    write_job(tmp_path, 4, ("ocean", [0]), ("/models/air", [1, 2]))
    assert times(tmp_path) == {"ocean": [3]}
