"""A study's runs count only if they ran what the study would run now."""

import os
import subprocess

import pytest
from study.results.reading import read_results
from support import mg_study, write_script, write_study

ALONE = 'repeats = 2\nwarmup = 0\n[launch]\nlauncher = "none"\n[[sweep]]\n'
FIGURE = "\nfigure = { name = 'n', pattern = 'n (.*)' }\n"


def run(folder, sweep, **options):
    outcome = mg_study("run", write_study(folder, ALONE + sweep), "--out", folder / "out", **options)
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stderr


def runs_in(folder):
    return [run for result in read_results(folder / "out").workloads[0].results for run in result.runs]


def figures(folder):
    return [run.figures["n"] for run in runs_in(folder)]


@pytest.mark.parametrize("program", ["{here}/p", "p"])
def test_a_rebuilt_program_is_run_anew_and_its_old_runs_are_kept(tmp_path, program):
    on_path = {"env": os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}}
    write_script(tmp_path / "p", "echo n 1")
    run(tmp_path, f"command = ['{program}']\nvariant = ['a']{FIGURE}", **on_path)
    write_script(tmp_path / "p", "echo n 2")
    assert "p has changed" in run(
        tmp_path, f"command = ['{program}']\nvariant = ['a', 'b']{FIGURE}", **on_path
    )
    assert figures(tmp_path) == [2] * 4
    assert len(list(tmp_path.glob("out/outdated/*/*/record.json"))) == 2


def test_a_rebuilt_library_is_noticed(tmp_path):
    def build(source, *flags):
        subprocess.run(["cc", "-xc", "-", *flags], input=source, text=True, cwd=tmp_path, check=True)

    build("int n() { return 1; }", "-shared", "-o", "libn.so")
    main = '#include <stdio.h>\nint n(); int main() { printf("n %d", n()); }'
    build(main, "-L.", "-ln", f"-Wl,-rpath,{tmp_path}", "-o", "p")
    run(tmp_path, "command = ['{here}/p']" + FIGURE)
    build("int n() { return 2; }", "-shared", "-o", "libn.so")
    assert mg_study("resume", tmp_path / "out").returncode == 0
    assert figures(tmp_path) == [2, 2]


def test_a_file_that_a_drivers_input_names_is_noticed(tmp_path):
    case = (
        '[time]\nend = 10\n[[species]]\nname = "m"\n[[load]]\nspecies = "m"\nrate = { file = "a load.csv" }'
    )
    (tmp_path / "case.toml").write_text(case)
    for rate in (1, 5):
        (tmp_path / "a load.csv").write_text(f"time,load\n0,{rate}\n10,{rate}\n")
        run(tmp_path, 'driver = "multisplit"\ninput = "case.toml"\nthreads = 1')
    masses = [run.record["results"]["budget"]["m"]["final"] for run in runs_in(tmp_path)]
    assert masses == pytest.approx([50, 50])


def test_only_new_contents_of_an_input_outdate_a_run(tmp_path):
    sweep = "command = ['sh', '-c', 'cat {here}/data; echo {variant} >{here}/result; echo >>{here}/log']"
    sweep += "\nvariant = ['a', 'b']" + FIGURE
    for text, launches in (("n 1", 4), ("n 1", 4), ("n 3", 8)):
        (tmp_path / "data").write_text(text)
        run(tmp_path, sweep)
        assert len((tmp_path / "log").read_text()) == launches
    assert figures(tmp_path) == [3] * 4


def test_a_report_never_mixes_runs_from_before_and_after_a_change(tmp_path):
    write_script(tmp_path / "p", f"echo n 1; mv {tmp_path}/next {tmp_path}/p")
    write_script(tmp_path / "next", "echo n 2")
    study = write_study(tmp_path, ALONE + "command = ['{here}/p']" + FIGURE)
    outcome = mg_study("run", study, "--out", tmp_path / "out")
    assert outcome.returncode == 1 and "has changed; 1 run left" in outcome.stderr
    assert figures(tmp_path) == [2]
    assert "made with an earlier" in read_results(tmp_path / "out").gaps[0]


# A command, and the files beside the study. One holds @, which becomes 1 and then 2.
ROUTES = {
    "a script's script's data": (
        "'{here}/a.sh'",
        {"a.sh": '#!/bin/sh\n"$(dirname "$0")/b"', "b": "#!/bin/sh\ncat ${0%/*}/data", "data": "n @"},
    ),
    "a script's variable": (
        "'sh', '{here}/a.sh'",
        {"a.sh": "D=$(dirname $0); cat $D/in/data", "in/data": "n @"},
    ),
    "a script's program on the PATH": ("'{here}/a'", {"a": "#!/bin/sh\nsolver", "bin/solver": "echo n @"}),
    "a wrapped program on the PATH": ("'nice', 'solver'", {"bin/solver": "#!/bin/sh\necho n @"}),
    "a name after cd": ("'sh', '-c', 'cd {here} && cat mesh.dat'", {"mesh.dat": "n @"}),
    "a Python module": (
        "'python3', '-B', '{here}/a.py'",
        {
            "a.py": "import pack.b",
            "pack/__init__.py": "",
            "pack/b.py": "from . import c",
            "pack/c.py": "print('n @')",
        },
    ),
    "a folder": ("'grep', '-rh', 'n', '{here}/case'", {"case/constant/mesh": "n @"}),
    "a folder that also takes a log": (
        "'sh', '-c', 'cat $0/mesh; date +%N >$0/log; touch $0/log.$$', '{here}/case'",
        {"case/mesh": "n @"},
    ),
    "an attached option": ("'sh', '-c', 'cat ${0#-i}', '-i{here}/in.txt'", {"in.txt": "n @"}),
    "a module to run": ("'python3', '-B', '-m', 'solver'", {"lib/solver.py": "print('n @')"}),
    "a module in the study's folder": (
        "'env', 'PYTHONPATH={here}', 'python3', '-B', '-c', 'import solver'",
        {"solver.py": "print('n @')"},
    ),
    "a folder beside the study's": ("'grep', '-rh', 'n', '{here}/../data'", {"../data/mesh": "n @"}),
    "the study's folder": ("'sh', '-c', 'cat $0/me?h', '{here}'", {"mesh": "n @"}),
    "the start of a name": ("'sh', '-c', 'cat $0.dat', '{here}/mesh'", {"mesh.dat": "n @"}),
    "an input that is touched": ("'sh', '-c', 'cat $0; touch $0', '{here}/in.txt'", {"in.txt": "n @"}),
    "a new file in a folder": ("'sh', '-c', 'ls $0 | sed \"s/^/n /\"', '{here}/case'", {"case/@": ""}),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_change_is_noticed_however_the_command_reaches_it(tmp_path, route):
    command, files = ROUTES[route]
    here = tmp_path / "study"
    here.mkdir()
    on_path = os.environ | {"PATH": f"{here}/bin:{os.environ['PATH']}", "PYTHONPATH": f"{here}/lib"}
    for version, runs_anew in (("1", True), ("1", False), ("2", True)):
        for name, text in files.items():
            path = here / name.replace("@", version)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace("@", version) + "\n")
            path.chmod(0o755 if "bin/" in name or text.startswith("#!") else 0o644)
        assert ("run 1" in run(here, f"command = [{command}]{FIGURE}", env=on_path)) == runs_anew
    assert figures(here) == [2, 2]


def test_a_folder_that_the_runs_write_into_outdates_none(tmp_path):
    (tmp_path / "logs").mkdir()
    sweep = "command = ['sh', '-c', 'date +%N >$0/{variant}', '{here}/logs']\nvariant = ['a', 'b']"
    run(tmp_path, sweep)
    assert "run 1" not in run(tmp_path, sweep)


def test_inputs_of_one_name_that_swap_their_contents_are_noticed(tmp_path):
    for first, second in ("12", "21"):
        for folder, number in (("a", first), ("b", second)):
            (tmp_path / folder).mkdir(exist_ok=True)
            (tmp_path / folder / "data").write_text(f"n {number}\n")
        run(tmp_path, "command = ['cat', '{here}/a/data', '{here}/b/data']" + FIGURE)
    assert figures(tmp_path) == [1, 1]


def test_a_file_that_only_a_comment_names_outdates_no_run(tmp_path):
    write_script(tmp_path / "p", "# For: mg-study run study.toml")
    run(tmp_path, "command = ['{here}/p']")
    assert "run 1" not in run(tmp_path, "command = ['{here}/p']  # edited")


def test_an_input_that_is_edited_during_one_run_stays_an_input(tmp_path):
    (tmp_path / "data").write_text("n 1")
    sweep = """command = ['sh', '-c', 'cat $0; grep -q 2 $0 || echo n 2 >$0', '{here}/data']""" + FIGURE
    outcome = mg_study("run", write_study(tmp_path, ALONE + sweep), "--out", tmp_path / "out")
    assert "data has changed; 1 run left" in outcome.stderr
    assert figures(tmp_path) == [2]


def test_the_studys_own_file_and_logs_are_no_inputs(tmp_path):
    for name, runs_anew in (("first", True), ("second", False)):
        study = write_study(tmp_path, f"{ALONE}command = ['ls', '{{here}}']  # {name}")
        with (tmp_path / name).open("w") as log:
            subprocess.run(["mg-study", "run", study, "--out", tmp_path / "out"], stderr=log, check=True)
        assert ("run 1" in (tmp_path / name).read_text()) == runs_anew


@pytest.mark.parametrize("compiled", [False, True])
def test_an_inherited_variable_that_the_program_reads_outdates_its_runs(tmp_path, compiled):
    if compiled:
        main = '#include <stdio.h>\n#include <stdlib.h>\nint main() { printf("n %s", getenv("NSTEPS")); }'
        subprocess.run(["cc", "-xc", "-", "-o", tmp_path / "p"], input=main, text=True, check=True)
    else:
        write_script(tmp_path / "p", "echo n $NSTEPS")
    for steps in (1, 1000):
        run(tmp_path, "command = ['{here}/p']" + FIGURE, env=os.environ | {"NSTEPS": str(steps)})
        assert figures(tmp_path) == [steps] * 2


def test_a_report_never_mixes_runs_under_two_values_of_a_variable(tmp_path):
    write_script(tmp_path / "p", "echo n ${NSTEPS:-1}")
    run(tmp_path, "command = ['{here}/p']" + FIGURE)
    (second,) = tmp_path.glob("out/runs/*/2")
    run(tmp_path, "command = ['{here}/p']" + FIGURE, env=os.environ | {"NSTEPS": "5"})
    second.rename(tmp_path / "not run yet")
    next(tmp_path.glob("out/outdated/*/2.1")).rename(second)
    assert figures(tmp_path) == [5]
    assert "made with an earlier $NSTEPS" in read_results(tmp_path / "out").gaps[0]


def test_a_runtimes_variable_outdates_runs_but_a_new_login_or_job_does_not(tmp_path):
    write_script(tmp_path / "p", "echo $SLURM_JOB_ID $TMPDIR $SSH_TTY")
    sweep = "command = ['{here}/p']"
    run(tmp_path, sweep)
    job = {"SLURM_JOB_ID": "7", "CUDA_VISIBLE_DEVICES": "1", "SSH_TTY": "/dev/pts/9", "SITE_TICKET": "x"}
    assert "run 1" not in run(tmp_path, sweep, env=os.environ | job | {"TMPDIR": str(tmp_path)})
    assert "$OMP_SCHEDULE has changed" in run(tmp_path, sweep, env=os.environ | {"OMP_SCHEDULE": "guided"})
