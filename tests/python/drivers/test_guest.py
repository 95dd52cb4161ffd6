"""Keywords, failures and interruptions, and what a run leaves of its interpreter."""

import ctypes
import json
import os
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import multigrain as mg
from multigrain.drivers import _keywords, _progress

pytestmark = pytest.mark.filterwarnings("ignore::multigrain.RunWarning")

ENDLESS = {"size": (65, 65), "iterations": 1e12, "threads": 1}


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("pricer", _keywords.PriceKeywords),
        ("jacobi", _keywords.PlateKeywords),
        ("multisplit", _keywords.TransportKeywords),
    ],
)
def test_the_typed_keywords_are_the_programs_flags(name, typed):
    assert set(typed.__annotations__) == set(_keywords.flags_of(name))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"tolerence": None}, "solve_plate() has no keyword 'tolerence'; did you mean 'tolerance'?"),
        ({"rehearse": 4}, "solve_plate() has no keyword 'rehearse'; that flag is for mg-jacobi itself"),
        ({"capacitance": "no"}, "capacitance: expected True or False, not 'no'"),
        ({"output": True}, "output: expected a path, not True"),
        ({"gather": 0}, "gather: expected 'root', 'all' or 'none', not 0"),
        ({"iterations": 2.5}, "--iterations: expected a whole number"),
    ],
)
def test_a_bad_keyword_is_refused_by_name(keywords, message):
    with pytest.raises(mg.InputError, match="^" + re.escape(message)):
        mg.solve_plate(**keywords)


def test_comm_is_also_the_flag_of_that_name():
    for keywords in {"comm": "sync"}, {"variant": "sync"}:
        assert mg.solve_plate(size=(9, 9), **keywords).record["config"]["comm"] == "sync"


def test_bad_input_has_the_programs_message(book, program):
    book["trades"][0]["strik"] = 1
    Path("book.json").write_text(json.dumps(book))
    expected = program("mg-pricer", "book.json", status=2)
    for source, message in ("book.json", expected), (book, expected.replace("book.json", "book")):
        with pytest.raises(mg.InputError) as raised:
            mg.price(source)
        assert str(raised.value) == message


def test_an_accuracy_out_of_reach_is_an_exception_that_holds_the_result(book, case):
    with pytest.raises(mg.AccuracyError, match="the target error is out of reach") as raised:
        mg.price(book, target_error=1e-9, max_paths=8192)
    assert raised.value.result.ids == ["call", "asian"]
    with pytest.raises(mg.AccuracyError, match="not converged: rounding"):
        mg.solve_plate(size=(17, 17), method="chebyshev", precision="single", tolerance=1e-13)
    case["species"][0]["initial"] = 1
    case["reaction"] = {"equation": "-> dye", "rate": "dye^2"}  # infinite at t = 1
    with pytest.raises(mg.AccuracyError, match=r"stopped at t = (0\.9|1)") as raised:
        mg.transport(case)
    assert raised.value.result.times.tolist() == [0, raised.value.result.record["results"]["time"]]


def test_an_output_that_fails_is_an_exception_that_holds_the_result(book):
    with pytest.raises(mg.Error, match="/dev/full") as raised:
        mg.price(book, paths=4096, csv="/dev/full")
    assert len(raised.value.result.prices) == 2


def test_fields_that_cannot_fit_in_memory_are_refused(case):
    with pytest.raises(mg.InputError, match='the fields would take .* gather="none"'):
        mg.transport(case | {"output": {"every": 1e-4, "probe_every": 60}}, size=(1000, 1000, 100))


def test_a_warning_is_a_python_warning_at_the_callers_line():
    with pytest.warns(mg.RunWarning, match="--depth has no effect") as caught:
        mg.solve_plate(size=(9, 9), depth=2)
    assert {warning.filename for warning in caught} == {__file__}


def test_the_move_of_another_problems_checkpoint_is_a_python_warning(capfd):
    mg.solve_plate(size=(9, 9), checkpoint="c.nc")
    with pytest.warns(mg.RunWarning, match=r"^c.nc was the checkpoint of another problem, .* c\.\w+\.nc$"):
        mg.solve_plate(size=(17, 17), checkpoint="c.nc")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("in_container", [False, True])
def test_a_change_of_folder_during_a_run_moves_no_output(tmp_path, monkeypatch, in_container):
    def leave(fraction, line):
        os.chdir(tmp_path / "other")
        raise KeyboardInterrupt

    if in_container:
        monkeypatch.setattr(mg._core, "runs_keep_their_folder", lambda: False)
    os.mkdir("other")
    with pytest.raises(KeyboardInterrupt):
        mg.solve_plate(**ENDLESS, checkpoint="c.nc", json="record.json", progress=leave)
    assert sorted(os.listdir(tmp_path)) == ["c.nc", "other", "record.json"]
    assert (Path.cwd().name, os.listdir()) == ("other", [])


def test_by_default_nothing_is_printed_or_written(book, case, capfd):
    mg.price(book, paths=4096)
    mg.solve_plate(size=(9, 9), progress=False)
    assert mg.transport(case, gather="none").concentrations is None
    assert capfd.readouterr().out == ""
    assert os.listdir() == []


def test_ctrl_c_stops_a_run_and_writes_no_checkpoint_unasked(book, case):
    def press(fraction, line):
        signal.raise_signal(signal.SIGINT)

    case["time"]["max_step"] = 1e-6
    for run in (
        lambda: mg.solve_plate(**ENDLESS, progress=press),
        lambda: mg.price(book, paths=1e11, progress=press),
        lambda: mg.transport(case, progress=press),
    ):
        with pytest.raises(KeyboardInterrupt):
            run()
    assert os.listdir() == []


def test_an_interrupted_run_goes_on_from_the_checkpoint_that_it_was_asked_for():
    def press(fraction, line):
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt, match="go on with restart='plate.nc'") as raised:
        mg.solve_plate(**ENDLESS, checkpoint="plate.nc", progress=press)
    sweeps = {"size": (65, 65), "iterations": raised.value.result.record["results"]["iterations"] + 10}
    assert_array_equal(
        mg.solve_plate(**sweeps, restart="plate.nc").potential, mg.solve_plate(**sweeps).potential
    )


def test_other_threads_run_meanwhile_and_a_progress_function_can_stop_the_run():
    began, answered = threading.Event(), threading.Event()

    def progress(fraction, line):
        assert 0 <= fraction < 1
        assert "sweep" in line
        began.set()
        if answered.is_set():
            raise LookupError

    with ThreadPoolExecutor(2) as pool:
        endless = pool.submit(mg.solve_plate, **ENDLESS, progress=progress)
        assert began.wait(60)
        brief = pool.submit(mg.solve_plate, size=(9, 9))
        answered.set()
        assert isinstance(endless.exception(60), LookupError)
        assert brief.result(60).ending == "finished"


def test_a_run_within_a_progress_function_is_refused():
    with pytest.raises(mg.Error, match="cannot start from within"):
        mg.solve_plate(size=(9, 9), progress=lambda *_: mg.solve_plate(size=(9, 9)))


def test_progress_goes_to_standard_error(monkeypatch, capsys):
    monkeypatch.setattr(_progress, "_FIRST_AFTER_S", 0)
    mg.solve_plate(size=(129, 129), iterations=20000, threads=1)
    assert re.match(r" *\d+%  .*sweep", capsys.readouterr().err)


def test_the_interpreter_is_left_as_it_was(book, case):
    def state():
        handlers = re.findall(r"Sig(?:Blk|Ign|Cgt).*", Path("/proc/thread-self/status").read_text())
        threads = ctypes.CDLL(mg._core.__file__).omp_get_max_threads()
        return handlers, os.sched_getaffinity(0), threads, dict(os.environ), len(os.listdir("/proc/self/fd"))

    mg.transport(case)  # starts MPI
    before = state()
    mg.price(book, paths=4096, threads=3)
    mg.solve_plate(size=(9, 9), threads=3)
    mg.transport(case, threads=3)
    assert state() == before


def test_the_end_of_another_interpreter_does_not_disturb_this_ones_output(run_script, capfd):
    mg.solve_plate(size=(9, 9))
    assert run_script("import multigrain; multigrain.halo.Grid(1)").returncode == 0
    mg.solve_plate(size=(9, 9), output="field.nc")
    assert (capfd.readouterr().err, sorted(os.listdir())) == ("", ["field.nc", "script.py"])


DAEMON = """
    import multiprocessing, threading
    import multigrain as mg

    def solve(**keywords):
        return mg.solve_plate(size=(33, 33), threads=1, **keywords).ending

    def in_a_fork():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                return pool.apply_async(solve).get(60)
            except mg.Error as error:
                return error

    print(solve(), in_a_fork())
    began = threading.Event()
    endless = {"iterations": 1e12, "progress": lambda *_: began.set()}
    threading.Thread(target=solve, kwargs=endless, daemon=True).start()
    began.wait()
    print(in_a_fork())
"""


def test_a_run_on_a_daemon_thread_hangs_no_fork_and_ends_with_the_interpreter(run_script):
    done = run_script(DAEMON, PYTHONWARNINGS="ignore")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("finished finished\nthis process was forked in the middle of a run")


RANKS = """
    import os, signal, threading, warnings
    import multigrain as mg
    from mpi4py import MPI

    warnings.simplefilter("ignore")
    rank, cores = MPI.COMM_WORLD.rank, os.sched_getaffinity(0)
    outcomes = []

    def attempt(plate=None, **keywords):
        try:
            outcomes.append(mg.solve_plate(plate, **{"size": (33, 33), **keywords}).ending)
        except (mg.InputError, KeyboardInterrupt) as error:
            outcomes.append(f"{type(error).__name__}: {error}")

    class Pressed:
        def __array__(self):
            raise KeyboardInterrupt

    attempt({"edges": {"top": Pressed() if rank else 1}})
    attempt({"edges": {"top": {1} if rank else 1}})
    attempt({"edges": {"top": rank + 1}})
    attempt(iterations=rank + 1)
    if rank == 1:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    attempt(iterations=1e12)
    attempt()
    mg.solve_plate(size=(9, 9), checkpoint="c.nc")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        mg.solve_plate(size=(17, 17), checkpoint="c.nc")
    assert sum("another problem" in str(warning.message) for warning in caught) == 1
    assert os.sched_getaffinity(0) == cores
    assert MPI.COMM_WORLD.allgather(outcomes) == [outcomes] * 2
    if rank == 0:
        print(*outcomes, sep="\\n")
"""


def test_all_ranks_fail_or_stop_together_and_can_go_on(run_script):
    done = run_script(RANKS, ranks=2, OMPI_MCA_hwloc_base_binding_policy="none")
    assert done.returncode == 0, done.stderr
    starts = (
        "KeyboardInterrupt",
        "InputError: plate: edges.top: expected a number",
        "InputError: the ranks were given different input",
        "InputError: --iterations: rank 0 has 1, and rank 1 has 2",
        "KeyboardInterrupt",
        "finished",
    )
    assert [line[: len(start)] for line, start in zip(done.stdout.splitlines(), starts, strict=True)] == [
        *starts
    ]
