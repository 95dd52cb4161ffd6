"""From a study file to commands and batch scripts."""

import os
import shlex

import pytest
from study.common import InputError
from study.common.plan import load_plan
from study.run.runner import schedule
from study.run.study_file import read_study
from support import AWKWARD, SOURCE, mg_study, write_script, write_study

JACOBI = '[[sweep]]\ndriver = "jacobi"\n'


def plan_of(folder, text):
    return read_study(write_study(folder, text), folder / "out")


@pytest.mark.parametrize(
    ("launch", "version", "expected"),
    [
        ("", "Open MPI", "-np 8 --map-by ppr:4:node:PE=8 --bind-to core -x OMP_NUM_THREADS"),
        ("bind = false", "Open MPI", "-np 8 --map-by ppr:4:node:OVERSUBSCRIBE --bind-to none"),
        ("", "HYDRA build details", "-n 8 -ppn 4 -bind-to core:8"),
        ("options = ['--mca btl self,tcp', '-x', 'A=b c']", "Open MPI", "--mca btl self,tcp -x 'A=b c'"),
        ('launcher = "srun"', "", "--cpus-per-task=8 --threads-per-core=1 --cpu-bind=cores"),
    ],
)
def test_ranks_are_bound_to_their_share_of_a_node(tmp_path, launch, version, expected):
    write_script(tmp_path / "launcher", f"echo {version}")
    text = f'[launch]\nprogram = "{tmp_path}/launcher"\ncores_per_node = 32\n{launch}\n'
    (point,) = plan_of(tmp_path, text + JACOBI + "nodes = 2\nranks_per_node = 4").points
    assert expected in shlex.join(point.command)


def test_a_drivers_gpu_ranks_bind_themselves_where_mpirun_cannot_know_their_sockets(tmp_path):
    write_script(tmp_path / "launcher", "echo Open MPI")
    text = f'[launch]\nprogram = "{tmp_path}/launcher"\ncores_per_node = 32\nsockets_per_node = 2\n'
    points = plan_of(
        tmp_path, text + JACOBI + "device = 'gpu'\nthreads = 2\nranks_per_node = [1, 3, 4]"
    ).points
    assert [point.command[point.command.index("--bind-to") + 1] for point in points] == [
        "none",
        "none",
        "core",
    ]
    assert ["OMP_PROC_BIND" in point.environment for point in points] == [False, False, True]


def test_an_oversubscribed_step_asks_for_the_whole_node(tmp_path):
    text = "[launch]\nlauncher = 'srun'\ncores_per_node = 64\n" + JACOBI + "ranks_per_node = 8\nthreads = 16"
    (point,) = plan_of(tmp_path, text).points
    assert "--whole" in point.command and "--cpus-per-task" not in " ".join(point.command)


def test_each_device_may_have_nodes_of_its_own(tmp_path):
    text = "[launch]\ncores_per_node = 128\ngpu.cores_per_node = 48\n" + JACOBI
    points = plan_of(tmp_path, text + "device = ['cpu', 'gpu']\nranks_per_node = 4\nthreads = 'all'").points
    assert [point.setting.threads for point in points] == [32, 12]


def test_weak_scaling_keeps_the_work_of_a_node(tmp_path):
    grid = plan_of(tmp_path, JACOBI + 'scaling = "weak"\nsize = "100x100"\nnodes = [1, 2, 4, 6]')
    assert [point.setting.size for point in grid.points] == [(100, 100), (200, 100), (200, 200), (300, 200)]
    text = '[[sweep]]\ncommand = ["echo", "{size} {p}x{q} {other}"]\nscaling = "weak"\ndimensions = 2\n'
    assert plan_of(tmp_path, text + "size = 1e3\nnodes = 4").points[0].command[-1] == "2000 2x2 {other}"


def test_warm_ups_come_first_and_repeats_are_interleaved(tmp_path):
    runs = schedule(plan_of(tmp_path, JACOBI + "threads = [1, 2, 3, 4]"), tmp_path)
    assert [run.repeat for run in runs] == ["warm-up"] * 4 + [1] * 4 + [2] * 4 + [3] * 4
    assert len({tuple(run.point.key for run in runs[i : i + 4]) for i in (4, 8, 12)}) > 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JACOBI + "thread = 2", r"study.toml: sweep\[0\].thread: unknown key; did you mean 'threads'"),
        (JACOBI + "nodes = [1, 0]", r"nodes\[1\]: expected a whole number from 1"),
        (JACOBI + "nodes = []", "the list is empty"),
        (JACOBI + "size = 100", 'expected a size such as "100x100"'),
        (JACOBI + 'arguments = "--depth 4"', "one string for each argument"),
        (JACOBI + 'arguments = [":"]', "lone ':'"),
        (JACOBI + 'files = { "../x" = "study.toml" }', "without '/'"),
        (JACOBI + "figure = { name = 'f', pattern = 'GFLOP' }", "one group"),
        (JACOBI + JACOBI + 'arguments = ["--depth", "2"]', "rename one"),
        ('[launch]\nsbatch_options = ["-A x\\ntouch owned"]\n' + JACOBI, "line break"),
        ("[launch]\ncores_per_node = 8\nsockets_per_node = 3\n" + JACOBI, "divides the node's 8 cores"),
        ('[[sweep]]\ncommand = ["no-such-program"]', "there is no program"),
        ("format = 2\n" + JACOBI, "newer"),
        ("repeats = ", "study.toml"),
    ],
)
def test_bad_input_names_the_key_and_the_remedy(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        plan_of(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_reads_the_same(tmp_path, encoding):
    text = 'Name = "Düse"\r\n[[Sweep]]\r\nDriver = "Jacobi"\r\nDevice = "CPU"\r\nSize = "64 X 32"\r\n'
    (tmp_path / "study.toml").write_bytes(text.encode(encoding))
    plan = read_study(tmp_path / "study.toml", tmp_path)
    assert (plan.name, plan.points[0].setting.size) == ("Düse", (64, 32))


def test_a_dry_run_prints_commands_that_keep_text_whole_and_writes_nothing(tmp_path):
    study = write_study(tmp_path, '[[sweep]]\ncommand = ["echo", @TEXT@]\nname = @TEXT@', TEXT=AWKWARD)
    lines = mg_study("run", study, "--out", tmp_path / "out", "--dry-run").stdout.splitlines()
    assert len(lines) == 4
    assert shlex.split(lines[0].removesuffix(")"))[-1] == AWKWARD
    assert not (tmp_path / "out").exists()


def test_the_slurm_example_asks_for_whole_nodes_of_each_kind(tmp_path):
    plan = read_study(SOURCE / "examples/studies/slurm.toml", tmp_path)
    assert len(plan.jobs) == 8
    for option in ("--nodes=4", "--exclusive", "--mem=0", "--gpus-per-node=4", "--partition=gpu"):
        assert f"\n#SBATCH {option}\n" in plan.jobs["gpu-4"]
    assert "gpu" not in plan.jobs["cpu-4"].split("exec")[0]


def test_a_batch_job_makes_its_runs_and_keeps_text_as_text(tmp_path):
    write_script(tmp_path / "sbatch", 'shift; exec sh "$1"')
    write_script(tmp_path / "srun", 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"')
    text = 'repeats = 1\nwarmup = 0\n[launch]\nlauncher = "sbatch"\ncores_per_node = 2\n'
    text += "sbatch_options = [@NOTE@]\n"
    text += '[[sweep]]\nname = @TEXT@\ncommand = ["echo", @TEXT@]'
    study, out = (
        write_study(tmp_path, text, TEXT=AWKWARD, NOTE='--comment=a "b" #c'),
        tmp_path / "a $(touch owned)'",
    )
    outcome = mg_study(
        "run", study, "--out", out, "--wait", env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    )
    assert outcome.returncode == 0, outcome.stderr
    assert (load_plan(out).points[0].folder(out, 1) / "output.txt").read_text() == AWKWARD + "\n"
    assert r'#SBATCH "--comment=a \"b\" \#c"' in (out / "jobs/cpu-1.sh").read_text()
    assert not list(tmp_path.rglob("owned"))


def test_another_partition_or_launcher_makes_other_points_but_more_time_does_not(tmp_path):
    def key(launch):
        return plan_of(tmp_path, f"[launch]\ncores_per_node = 2\n{launch}\n{JACOBI}").points[0].key

    batch = 'launcher = "sbatch"\nsbatch_options = '
    for limit in ('"--time=5"', '"--time 5"', '"--time", "5"', '"-t5"', '"-t", 5'):
        assert key(batch + '["--partition=a"]') == key(batch + f'["--partition=a", {limit}]')
    others = [batch + '["--partition=a"]', batch + '["--partition=b"]', 'launcher = "none"']
    others += ['launcher = "srun"', 'launcher = "srun"\nprogram = "other-srun"']
    assert len(set(map(key, others))) == 5


def test_a_time_limit_is_refused_for_batch_jobs(tmp_path):
    study = write_study(tmp_path, '[launch]\nlauncher = "sbatch"\ncores_per_node = 2\n' + JACOBI)
    outcome = mg_study("run", study, "--out", tmp_path / "out", "--time-limit", "1min", "--dry-run")
    assert outcome.returncode == 2 and "sbatch_options" in outcome.stderr
