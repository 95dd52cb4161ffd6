"""Studies that look inside MPI programs, and the predictions and the advice that replay their traces."""

import json
import shutil
import subprocess

import pytest
from cluster_files import LINK, MISTAKES, OFFER, SHAPES
from study.cli import main
from study.common import InputError
from study.common.cluster import read_cluster
from study.common.toml_file import read_toml
from support import SOURCE, mg_study, write_study

HEAD = "repeats = 1\nwarmup = 0\nlaunch.cores_per_node = 2\nlaunch.bind = false\n"
HEAD += "launch.options = ['--oversubscribe']\n" * (
    b"Open MPI" in subprocess.check_output(["mpirun", "--version"])
)
SIDE, STEPS = 512, 50
# On two nodes, a row goes one way and then the other in each step, and a maximum both ways at once.
SLOW_LINK_S = STEPS * (2 * SIDE + 1) * 8 / (100e3 / 8)


def run_study(folder, sweep, **values):
    return mg_study(
        "run", write_study(folder, f"{HEAD}[[sweep]]\n{sweep}", **values), "--out", folder / "out"
    )


def only_record(folder):
    (path,) = folder.glob("out/runs/*/1/record.json")
    return json.loads(path.read_text())


def simulate(trace, cluster):
    command = ["mg-simulate", trace, "--cluster", cluster, "--ranks-per-node", "1", "--json", "-", "--quiet"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def heat(tmp_path_factory):
    program = tmp_path_factory.mktemp("heat") / "heat"
    subprocess.run(["mpicc", "-O2", SOURCE / "examples/studies/heat.c", "-o", program], check=True)
    return program


def traced_study(folder, sweep, **values):
    """Skips the test in a build that cannot trace or simulate."""
    outcome = run_study(folder, f"{sweep}\nranks_per_node = 2\nmpi = 'trace'", **values)
    (folder / "link.toml").write_text(LINK)
    said = outcome.stderr + "".join(
        simulate(t, folder / "link.toml").stderr for t in folder.rglob("mpi-trace")
    )
    if "libsimgrid-dev" in said or "libopen-trace-format2-dev" in said:
        pytest.skip("it needs a build with SimGrid and OTF2")
    assert outcome.returncode == 0, said
    return folder / "out"


@pytest.fixture(scope="module")
def traced(tmp_path_factory, heat):
    return traced_study(
        tmp_path_factory.mktemp("traced"), f"command = [@HEAT@, '{SIDE}', '{STEPS}']", HEAT=heat
    )


def on_slow_network(out):
    outcome = mg_study("predict", out, "--nodes", 2, "--network", "1us,100kbit")
    assert outcome.returncode == 0, outcome.stderr
    return json.loads((out / "prediction.json").read_text())["workloads"][0]["networks"][0]["best"]


def test_a_foreign_command_is_profiled(tmp_path, heat):
    sweep = "command = [@HEAT@, '{nx}', '10']\nranks_per_node = 2\nsize = '64x64'\nwork = 10"
    assert run_study(tmp_path, sweep, HEAT=heat).returncode == 0
    assert only_record(tmp_path)["mpi"]["traffic"]["point_to_point"]["intra_node_bytes"] == 10 * 2 * 64 * 8
    assert only_record(tmp_path)["work"]["amount"] == 10 * 64 * 64


def test_a_command_may_write_its_own_record(tmp_path):
    command = "mg-jacobi --size 34x34 --iterations 5 --device cpu --json a.json"
    sweep = f"command = {command.split()}\n"
    assert run_study(tmp_path, sweep + "record = 'a.json'").returncode == 0
    assert only_record(tmp_path)["work"]["amount"] == 32 * 32 * 5
    outcome = run_study(tmp_path, sweep + "record = 'b.json'")
    assert outcome.returncode == 1 and "wrote no b.json" in outcome.stderr
    assert run_study(tmp_path, sweep + "record = '../a.json'").returncode == 2


def test_a_trace_from_one_node_predicts_two_on_a_slow_network(traced):
    best = on_slow_network(traced)
    assert (best["nodes"], best["source"]) == (2, "simulated")
    assert best["time_s"] == pytest.approx(SLOW_LINK_S, rel=0.05)


def test_a_driver_keeps_its_own_record_beside_its_trace(tmp_path):
    sweep = "driver = 'jacobi'\nsize = '514x514'\nthreads = 1\narguments = ['--iterations', '640']"
    out = traced_study(tmp_path, sweep)
    each_way = only_record(tmp_path)["traffic"]["intra_node_bytes"] / 2
    assert on_slow_network(out)["time_s"] == pytest.approx(each_way / (100e3 / 8), rel=0.1)


def test_advice_replays_the_trace_on_each_offers_network(traced, tmp_path):
    for name, rate in (("slow", "100kbit"), ("fast", "100gbit")):
        node = "[[node]]\npurchase_price = 1000\ncpu.cores = 1\n"
        (tmp_path / f"{name}.toml").write_text(node + LINK.replace("1gbit", rate))
    outcome = mg_study(
        "advise", traced, "--offers", *tmp_path.glob("*.toml"), "--nodes", 2, "--out", tmp_path
    )
    assert outcome.returncode == 0, outcome.stderr
    fast, slow = json.loads((tmp_path / "advice.json").read_text())["ranking"]
    assert (fast["offer"], slow["workloads"][0]["network_origin"]) == ("fast", "simulated")
    assert slow["workloads"][0]["network_s"] == pytest.approx(SLOW_LINK_S, rel=0.05)


def test_a_damaged_trace_is_refused_by_its_name(traced, tmp_path, capsys):
    out = shutil.copytree(traced, tmp_path / "out")
    next(out.rglob("1.evt")).write_bytes(b"damaged")
    assert main(["predict", str(out), "--nodes", "2", "--network", "1us,1gbit"]) == 2
    assert "cannot replay" in capsys.readouterr().err


@pytest.mark.parametrize("text", [OFFER, *(LINK + keys for keys in SHAPES), *MISTAKES])
def test_the_simulator_reads_a_cluster_file_as_the_study_does(traced, tmp_path, text):
    (path := tmp_path / "offer.toml").write_text(text if "[network]" in text else f"{text}\n{LINK}")
    outcome = simulate(next(traced.rglob("mpi-trace")), path)
    if text in MISTAKES:
        with pytest.raises(InputError):
            read_cluster(read_toml(path))
        assert outcome.returncode == 2 and MISTAKES[text] in outcome.stderr
    else:
        theirs, ours = json.loads(outcome.stdout)["config"]["network"], read_cluster(read_toml(path)).fabric
        assert all(theirs[key] == getattr(ours.shape, key) for key in ("nodes", "switches", "cables"))
        assert theirs["bytes_per_s"] * theirs["efficiency"] == pytest.approx(ours.bytes_per_s)
