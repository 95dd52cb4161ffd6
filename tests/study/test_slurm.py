"""Studies on a real Slurm, and launchers that do not start what was planned."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from study.results.reading import read_results
from support import environment_of, mg_study, on_cluster, write_script, write_study

ONCE = "repeats = 1\nwarmup = 0\ntimeout_s = 60\n"
BATCH = ONCE + "[launch]\nlauncher = 'sbatch'\ncores_per_node = 1\n"
STEP = "[[sweep]]\ncommand = ['sh', '-c', 'scontrol show step $SLURM_JOB_ID.$SLURM_STEP_ID']\n"
JOB = "[[sweep]]\ncommand = ['sh', '-c', 'scontrol show job $SLURM_JOB_ID']\n"


def run_studies(folder, slurm, texts, allocation=""):
    """Side by side. Returns what each one's run printed."""
    places = [folder / str(number) for number in range(len(texts))]
    script = ""
    for place, text in zip(places, texts, strict=True):
        place.mkdir()
        study = shlex.join(
            ["mg-study", "run", str(write_study(place, text)), "--out", f"{place}/out", "--wait"]
        )
        script += f"{allocation} {study} &\n"
    outcome = on_cluster("virtual-slurm", *slurm, "sh", "-c", script + "wait")
    for place in places:
        assert list(place.glob("out/runs/*/1/record.json")), outcome.stderr
        assert read_results(place / "out").gaps == [], outcome.stderr
    return [next(place.glob("out/runs/*/1/output.txt")).read_text() for place in places]


MEMORY = ["--conf", "DefMemPerCPU=100", "--node", "RealMemory=1500"]


def test_a_step_of_one_core_has_the_nodes_memory_unless_the_study_asks_for_less(tmp_path):
    asked = "sbatch_options = ['--mem-per-cpu 10']\noptions = ['--mem=7']\n"
    whole, less = run_studies(tmp_path, [*MEMORY, 2], [BATCH + STEP, BATCH + asked + STEP])
    assert "mem=1500M" in whole and "mem=7M" in less


def test_a_step_has_all_the_memory_of_its_allocation(tmp_path):
    text = ONCE + "launch.launcher = 'srun'\n" + STEP
    (step,) = run_studies(
        tmp_path, [*MEMORY, "--shape", "1x4x1", 1], [text], "salloc --exclusive --mem-per-cpu=200"
    )
    assert "mem=800M" in step


def test_every_spelling_of_an_option_reaches_sbatch(tmp_path):
    spellings = [
        ["-p gpu", "--comment=a b"],
        ["-p", "gpu", "--comment", "a b"],
        ["-pgpu", "--comment='a b'"],
        ["--partition gpu", '--comment "a b"'],
        ["--partition=gpu --comment 'a b'"],
        ["#SBATCH -p gpu", " --comment=a b "],
    ]
    texts = [f"{BATCH}sbatch_options = {options}\n{JOB}" for options in spellings]
    for job in run_studies(tmp_path, ["--conf", "PartitionName=gpu Nodes=vnode[2-4]", 4], texts):
        assert "Partition=gpu " in job and "Comment=a b" in job


MPI_PROGRAM = """#include <mpi.h>
int main(int count, char** words) { MPI_Init(&count, &words); return MPI_Finalize(); }"""


def foreign_study(folder, mpi, launch, nodes):
    """Two ranks of a program of that MPI, behind a script."""
    environment = environment_of(mpi) | {"OMPI_CC": "cc", "MPICH_CC": "cc"}
    (folder / "solver.c").write_text(MPI_PROGRAM)
    libraries = Path(shutil.which("mpicc", path=environment["PATH"])).parents[1] / "lib"
    build = ["mpicc", "solver.c", "-o", "solver", f"-Wl,-rpath,{libraries}"]
    subprocess.run(build, cwd=folder, env=environment, check=True)
    write_script(folder / "wrapper", 'exec "$(dirname "$0")/solver"')
    sweep = f"[[sweep]]\ncommand = ['{{here}}/wrapper']\nnodes = {nodes}\nranks_per_node = {2 // nodes}\n"
    return write_study(folder, f"{ONCE}[launch]\n{launch}\n{sweep}")


@pytest.mark.parametrize(
    ("mpi", "protocol", "joins"),
    [("ompi5", "none", False), ("ompi5", "pmi2", False), ("ompi5", "pmix", True), ("mpich", "none", False)],
)
def test_a_foreign_program_whose_tasks_are_not_one_job_has_failed(tmp_path, mpi, protocol, joins):
    study = foreign_study(tmp_path, mpi, f"launcher = 'srun'\noptions = ['--mpi={protocol}']", nodes=2)
    run = ["mg-study", "run", study, "--out", tmp_path / "out"]
    outcome = on_cluster("virtual-slurm", 2, "salloc", "--nodes=2", "--exclusive", *run)
    assert outcome.returncode == (0 if joins else 1), outcome.stderr
    assert ("made jobs of 1 from the 2 ranks" in outcome.stderr) != joins


@pytest.mark.parametrize(("launcher", "joins"), [("system", True), ("mpich", False), ("impi", False)])
def test_a_foreign_program_under_another_mpis_mpirun_has_failed(tmp_path, launcher, joins):
    study = foreign_study(tmp_path, "system", "", nodes=1)
    outcome = mg_study("run", study, "--out", tmp_path / "out", env=environment_of(launcher))
    assert outcome.returncode == (0 if joins else 1), outcome.stderr
    assert ("made jobs of 1 from the 2 ranks" in outcome.stderr) != joins


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("'--nodes=1 --ntasks=2'", "it ran as 2 ranks on 1 node, not 4 on 2"),
        ("'--nodes=1 --ntasks-per-node=4 --overcommit'", "it ran as 4 ranks on 1 node, not 4 on 2"),
        ("'--ntasks-per-node=3 --distribution=block,Pack --overcommit'", "it ran 3 ranks on vnode1, not 2"),
    ],
)
def test_a_run_on_other_ranks_or_nodes_than_planned_has_failed(tmp_path, options, reason):
    launch = f"[launch]\nlauncher = 'srun'\nbind = false\ncores_per_node = 4\noptions = [{options}]\n"
    study = write_study(
        tmp_path, ONCE + launch + "[[sweep]]\ncommand = ['true']\nnodes = 2\nranks_per_node = 2"
    )
    run = ["mg-study", "run", study, "--out", tmp_path / "out"]
    outcome = on_cluster("virtual-slurm", "--shape", "1x4x1", 2, "salloc", "--nodes=2", "--exclusive", *run)
    assert outcome.returncode == 1 and reason in outcome.stderr, outcome.stderr
