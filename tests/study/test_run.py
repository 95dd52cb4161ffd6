"""Studies that really run."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from study.common.files import read_text
from study.results.reading import read_results
from support import AWKWARD, SOURCE, mg_study, read_csv, write_study

ALONE = 'warmup = 0\ncluster = @CLUSTER@\n[launch]\nlauncher = "none"\n[[sweep]]\n'


def shell_study(folder, script, more="", repeats=2):
    text = f"repeats = {repeats}\n{ALONE}command = ['sh', '-c', @SCRIPT@]\n{more}"
    return write_study(folder, text, SCRIPT=script, CLUSTER=SOURCE / "examples/cluster.toml", TEXT=AWKWARD)


def test_a_driver_gives_one_answer_on_every_layout_and_crowding_is_marked(tmp_path):
    text = 'repeats = 1\nwarmup = 0\n[launch]\nbind = false\n[[sweep]]\ndriver = "jacobi"\nsize = "65x65"\n'
    study = write_study(
        tmp_path, text + 'arguments = ["--iterations", 8]\nranks_per_node = [1, 2]\nthreads = 1'
    )
    on_one_core = "taskset", "-c", str(min(os.sched_getaffinity(0)))
    outcome = subprocess.run([*on_one_core, "mg-study", "run", study, "--out", tmp_path / "out"])
    assert outcome.returncode == 0
    one, two = read_results(tmp_path / "out").workloads[0].results
    assert (one.marks, two.marks) == ([], ["oversubscribed"])
    assert two.recorded("traffic", "intra_node_bytes") > 0


def test_a_foreign_figure_is_given_per_watt_and_names_stay_text(tmp_path):
    more = (
        "name = @TEXT@\nvariant = [@TEXT@, 'b']\nfigure = "
        "{ name = @TEXT@, unit = 'GFLOP/s', pattern = 'rate (.*)', scale = 1e3 }"
    )
    out = tmp_path / "out"
    assert (
        mg_study(
            "run", shell_study(tmp_path, "echo rate 1; echo rate 0.2D+01; sleep 0.1", more), "--out", out
        ).returncode
        == 0
    )
    outcome = mg_study("report", out)
    assert "GFLOP/s per watt (modelled)" in outcome.stdout or "measured)" in outcome.stdout
    row = read_csv(out / "summary.csv")[0]
    assert float(row[f"figure_{AWKWARD}"]) == 2000
    assert float(row[f"figure_{AWKWARD}_per_w"]) == pytest.approx(2000 / float(row["power_w"]), rel=0.05)
    assert row["workload"] == row["variant"] == "'" + AWKWARD
    assert mg_study("predict", out).returncode == 0
    for page in ("report.html", "prediction.html"):
        assert "<script" not in (out / page).read_text()
        assert "&lt;script&gt;alert(&quot;x&quot;)" in (out / page).read_text()
    assert not list(tmp_path.rglob("owned"))


def test_a_foreign_answer_that_differs_is_flagged(tmp_path):
    more = "variant = ['1.00', '1.001', '2']\nanswer = { pattern = 'sum (.*)', tolerance = 0.01 }"
    mg_study("run", shell_study(tmp_path, "echo sum {variant}", more, repeats=1), "--out", tmp_path / "out")
    results = read_results(tmp_path / "out").workloads[0].results
    assert [result.setting.variant for result in results if result.disagrees] == ["2"]


def test_an_interrupted_study_goes_on_and_loses_no_run(tmp_path):
    script = (
        "echo run >>{here}/log; if [ $(wc -l <{here}/log) = 3 ]; then echo $$ >{here}/hangs; exec sleep "
        "100; fi"
    )
    study, out = shell_study(tmp_path, script, repeats=4), tmp_path / "out"
    with subprocess.Popen(["mg-study", "run", study, "--out", out]) as first:
        while not (tmp_path / "hangs").exists():
            assert first.poll() is None
            time.sleep(0.02)
        assert "another mg-study" in mg_study("run", study, "--out", out).stderr
        first.send_signal(signal.SIGTERM)
    assert first.returncode == 128 + signal.SIGTERM
    assert not Path("/proc", (tmp_path / "hangs").read_text().strip()).exists()
    before = {path: path.read_text() for path in out.rglob("outcome.json")}
    assert len(before) == 2
    assert "2 of 4 runs" in read_results(out).gaps[0]

    assert mg_study("run", study, "--out", out).returncode == 0
    assert (tmp_path / "log").read_text().count("run") == 5
    assert all(path.read_text() == text for path, text in before.items())
    assert len(read_results(out).workloads[0].results[0].runs) == 4


def test_runs_of_an_edited_sweep_are_kept_but_not_mixed_in(tmp_path):
    out = tmp_path / "out"
    mg_study("run", shell_study(tmp_path, "echo old", repeats=1), "--out", out)
    assert (
        "1 point changed"
        in mg_study("run", shell_study(tmp_path, "echo new", repeats=1), "--out", out).stderr
    )
    (run,) = read_results(out).workloads[0].results[0].runs
    assert run.record["config"]["command"][-1] == "echo new"
    assert len(list(out.rglob("record.json"))) == 2


def test_a_failure_or_time_out_spares_the_other_points(tmp_path):
    study = shell_study(
        tmp_path,
        "{variant}",
        "variant = ['exit 3', 'touch a.checkpoint.nc; sleep 100', 'true']\ntimeout_s = 2",
    )
    assert mg_study("run", study, "--out", tmp_path / "out").returncode == 1
    statuses = sorted(json.loads(path.read_text())["status"] for path in tmp_path.rglob("outcome.json"))
    assert statuses == ["failed", "ok", "ok", "timeout"]
    assert not list(tmp_path.rglob("*.nc"))
    assert [gap.split("(")[-1] for gap in read_results(tmp_path / "out").gaps] == [
        "exit status 3)",
        "stopped after 2 s)",
    ]


def test_a_folder_with_other_files_is_refused(tmp_path):
    outcome = mg_study("run", shell_study(tmp_path, "true"), "--out", tmp_path)
    assert (outcome.returncode, outcome.stderr.count("\n")) == (2, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]


def test_long_checksums_are_compared_to_the_last_digit(tmp_path):
    more = "variant = ['1', '1.0', '2']\nanswer = { pattern = 'sum (.*)' }"
    study = shell_study(tmp_path, "echo sum 1234567890123456789{variant}", more, repeats=1)
    mg_study("run", study, "--out", tmp_path / "out")
    results = read_results(tmp_path / "out").workloads[0].results
    assert [result.setting.variant for result in results if result.disagrees] == ["2"]


def test_no_run_is_valid_if_every_answer_differs(tmp_path):
    out = tmp_path / "out"
    mg_study("run", shell_study(tmp_path, "echo sum $$", "answer = { pattern = 'sum (.*)' }"), "--out", out)
    report, prediction = mg_study("report", out), mg_study("predict", out)
    assert report.returncode == 0, report.stderr
    assert "2 runs disagrees" in report.stdout and "Fastest" not in report.stdout
    assert prediction.returncode == 2 and "nothing to fit" in prediction.stderr


def test_text_opens_in_every_encoding_of_the_manual(tmp_path):
    for text in ("a", "é", "5 € für µg\n"):
        for encoding, mark in (
            ("utf-8", ""),
            ("cp1252", ""),
            *((f"utf-{n}", "\ufeff") for n in (8, "16le", "16be")),
        ):
            (tmp_path / "text").write_bytes((mark + text.replace("\n", "\r\n")).encode(encoding))
            assert read_text(tmp_path / "text") == text, encoding


def test_a_programs_binary_output_still_reads(tmp_path):
    (tmp_path / "text").write_bytes(b"\x81\x00\xff\nanswer 42\n")
    assert "answer 42" in read_text(tmp_path / "text")


def test_a_run_ends_when_the_study_is_killed(tmp_path):
    script = (
        "trap 'touch {here}/ended; exit' TERM; touch {here}/began; for i in $(seq 600); do sleep .1; done"
    )
    with subprocess.Popen(
        ["mg-study", "run", shell_study(tmp_path, script), "--out", tmp_path / "o"]
    ) as study:
        while not (tmp_path / "began").exists():
            assert study.poll() is None
            time.sleep(0.02)
        study.kill()
    deadline = time.monotonic() + 60
    while not (tmp_path / "ended").exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_run_whose_record_is_damaged_or_gone_is_made_again(tmp_path):
    out = tmp_path / "out"
    mg_study("run", shell_study(tmp_path, "echo run >>{here}/log", repeats=3), "--out", out)
    cut, gone, whole = sorted(out.rglob("record.json"))
    cut.write_text(cut.read_text()[:100])
    gone.unlink()
    before = whole.read_text()
    assert mg_study("resume", out).returncode == 0
    assert (tmp_path / "log").read_text().count("run") == 5
    assert whole.read_text() == before
    assert read_results(out).gaps == []
