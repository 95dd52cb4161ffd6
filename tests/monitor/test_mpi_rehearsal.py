"""The drivers' --rehearse, held against the traces that mg-monitor takes of real jobs."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from printed_trace import Event, check_trace, read_trace
from profiled import LAUNCHER, Run, launch, traced

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BOOK = EXAMPLES / "pricer/asian.json"
PUFF = EXAMPLES / "multisplit/puff.toml"
FEATURES = os.environ["MULTIGRAIN_FEATURES"].split(",")
CPU = "--device", "cpu", "--threads", 1
REHEARSE_4 = "--rehearse", 4, "--mpi-trace", "rehearsed"
needs_otf2 = pytest.mark.skipif("otf2" not in FEATURES, reason="needs OTF2")
needs_simgrid = pytest.mark.skipif("simgrid" not in FEATURES, reason="needs SimGrid")

Trace = dict[int, list[Event]]


def rehearse(ranks: int, *command: object) -> Run:
    run = launch([*command, *CPU, "--rehearse", ranks, "--mpi-trace", "rehearsed"])
    assert run.status == 0, run.err
    return run


def rehearsed_trace(ranks: int, *command: object) -> Trace:
    rehearse(ranks, *command, "--ranks-per-node", ranks)
    trace: Trace = read_trace("rehearsed")
    check_trace(trace)
    return trace


def real_trace(ranks: int, *command: object) -> Trace:
    traced(*command, *CPU, ranks=ranks)
    trace: Trace = read_trace()
    return trace


def sends(trace: Trace) -> dict[int, list[tuple[str, int, int]]]:
    """Each rank's calls, receivers and bytes, in order."""
    return {
        rank: [
            (event.call, event.reference("Receiver"), event.number("Length"))
            for event in events
            if event.kind in ("MPI_SEND", "MPI_ISEND")
        ]
        for rank, events in trace.items()
    }


def reductions(trace: Trace) -> list[int]:
    """The bytes of each."""
    ends = [event for event in trace[0] if event.text.startswith("Operation: ALLREDUCE")]
    return [event.number("Sent") // len(trace) for event in ends]


@needs_otf2
@pytest.mark.parametrize(
    ("ranks", "flags"),
    [
        (6, "--size 100x67 --iterations 21 --depth 4"),
        (4, "--size 65x65 --iterations 5 --depth 1 --comm async --precision single"),
        (7, "--size 20x20 --iterations 16 --depth 8 --comm sync --method chebyshev"),
        (3, "--size 70x90 --iterations 40"),
        (4, f"{EXAMPLES}/jacobi/coax.toml --size 65x65 --tolerance 1e-5 --method chebyshev"),
    ],
    ids=["persistent", "async", "sync-thin-blocks", "bands", "tolerance"],
)
def test_jacobi_sends_the_messages_of_the_real_job(ranks: int, flags: str) -> None:
    command = "mg-jacobi", *flags.split(), "--transport", "staged"
    rehearsed, real = rehearsed_trace(ranks, *command), real_trace(ranks, *command)
    assert all(sends(real).values())
    assert sends(rehearsed) == sends(real)
    assert set(reductions(rehearsed)) <= set(reductions(real))


@needs_otf2
@pytest.mark.parametrize("flags", [[], ["--rng", "sobol"], ["--greeks"]], ids=["plain", "sobol", "greeks"])
def test_the_pricer_reduces_the_sums_of_the_real_job(flags: list[str]) -> None:
    command = "mg-pricer", BOOK, "--paths", 4096, *flags
    rehearsed, real = rehearsed_trace(3, *command), real_trace(3, *command)
    exact_sum_bytes = 71 * 8
    sums = [size for size in reductions(real) if size % exact_sum_bytes == 0]
    assert sums
    assert [size for size in reductions(rehearsed) if size % exact_sum_bytes == 0] == sums
    assert not Counter(reductions(rehearsed)) - Counter(reductions(real))


@needs_otf2
def test_a_sample_of_the_paths_finds_about_as_many_as_a_target_takes() -> None:
    command = "mg-pricer", BOOK, "--variance-reduction", "none", "--target-error", 0.008
    real = launch([*command, *CPU, "--json", "run.json"]).record
    assert real
    paths = max(trade["paths"] for trade in real["results"]["trades"])
    assert paths > 3 * 2**18
    said = rehearse(64, *command).out
    assert "assumed  a sample of the paths" in said
    assert int(re.findall(r"(\d+) paths in all", said)[0]) == pytest.approx(paths, rel=0.05)


@needs_otf2
@pytest.mark.parametrize("flags", [[], ["--overlap", "0", "--comm", "sync"]], ids=["default", "no-overlap"])
def test_transport_sends_the_messages_of_the_job_whose_record_it_is_given(flags: list[str]) -> None:
    command = "mg-multisplit", PUFF, "--size", "160x17x4", "--rtol", 1e-2, "--transport", "staged", *flags
    real = real_trace(4, *command, "--json", "real.json")
    rehearsed = rehearsed_trace(4, *command, "--counts-from", "real.json")
    assert all(sends(real).values())
    for rank, messages in sends(real).items():
        assert Counter(sends(rehearsed)[rank]) == Counter(messages)


@needs_otf2
def test_transport_says_which_counts_it_assumes() -> None:
    coarse = launch(["mg-multisplit", PUFF, "--size", "16x16x2", *CPU, "--json", "run.json"]).record
    assert coarse
    said = rehearse(16, "mg-multisplit", PUFF, "--size", "16x16x2").out
    assert (
        f"and {coarse['results']['outer_iterations']} outer iterations, as one rank takes on 16x16x2" in said
    )
    assert re.search(r"one rank computes for .*? \(modelled\), and", said)


@needs_otf2
@pytest.mark.parametrize(("p", "q"), [(1, 5), (3, 2)])
def test_linpack_sends_the_bytes_of_the_real_job(p: int, q: int) -> None:
    command = "mg-linpack", "--size", 410, "--block", 36, "--grid", f"{p}x{q}"
    rehearsed, real = sends(rehearsed_trace(p * q, *command)), sends(real_trace(p * q, *command))
    for rank, messages in real.items():
        assert {peer for _, peer, _ in rehearsed[rank]} == {peer for _, peer, size in messages if size > 0}
        expected = sum(size for _, _, size in messages)
        # Where the pivots lie is a matter of chance.
        assert sum(size for _, _, size in rehearsed[rank]) == pytest.approx(
            expected, rel=0.15 if p > 1 else 0
        )


@needs_otf2
@needs_simgrid
def test_thousands_of_ranks_replay_with_the_bytes_of_their_borders() -> None:
    flags = "--size", "4096x2048", "--iterations", 2, "--depth", 1, "--ranks-per-node", 128
    said = rehearse(8192, "mg-jacobi", *flags).out
    assert "8192 ranks on 64 nodes: 128 x 64 blocks" in said
    assert "(measured)" in said
    cluster = EXAMPLES / "simulate/fat-tree.toml"
    record = launch(["mg-simulate", "rehearsed", "--cluster", cluster, "--json", "run.json"]).record
    assert record
    # Two sweeps send faces of 32 nodes. The error's bound sends faces twice as deep, and corners of 2 x 2.
    faces, corners = 2 * (127 * 64 + 128 * 63), 4 * 127 * 63
    traffic = record["traffic"]
    in_reductions = (
        traffic["intra_node_bytes"] + traffic["inter_node_bytes"] - 8 * (128 * faces + 4 * corners)
    )
    assert 0 < in_reductions < 8192 * 24 * 8
    assert len(record["results"]["jobs"][0]["nodes"]) == 64


def check_refusal(command: list[object], message: str) -> None:
    run = launch(command)
    assert (run.status, run.out, run.err.count(message)) == (2, "", 1), run.err
    assert not Path("rehearsed").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--rehearse", 4], "name a folder for the trace with --mpi-trace"),
        (["--mpi-trace", "rehearsed"], "start it under mg-monitor"),
        (["--ranks-per-node", 2], "goes with --rehearse"),
        (["--rehearse", 0, "--mpi-trace", "rehearsed"], "--rehearse: expected"),
        (["--rehearse", "1e9", "--mpi-trace", "rehearsed"], "65536"),
        ([*REHEARSE_4, "--split", "calibrated"], "use --split even"),
        ([*REHEARSE_4, "--checkpoint", "saved.nc"], "keeps no state"),
        ([*REHEARSE_4, "--json", "run.json"], "to mg-simulate"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(flags: list[object], message: str) -> None:
    check_refusal(["mg-jacobi", *flags], message)


def test_several_processes_are_refused() -> None:
    check_refusal([LAUNCHER, "-n", 2, "mg-jacobi", *REHEARSE_4], "run it without mpirun")


@pytest.mark.skipif("otf2" in FEATURES, reason="needs a build without OTF2")
def test_a_build_without_otf2_names_the_package() -> None:
    check_refusal(["mg-jacobi", *CPU, *REHEARSE_4], "libopen-trace-format2-dev")


@needs_otf2
@pytest.mark.parametrize(
    ("ranks", "command", "message"),
    [
        (101, ["mg-jacobi", "--size", "100x100"], "the grid cannot hold 101 ranks"),
        (4, ["mg-jacobi", "--method", "jacobi"], "give --iterations"),
        (4, ["mg-jacobi", "--method", "multigrid"], "use --method chebyshev"),
        (4, ["mg-jacobi", "--output", "field.nc"], "field.nc: --rehearse solves nothing"),
        (1024, ["mg-jacobi", "--iterations", "1e9"], "rehearse a shorter run"),
        (65, ["mg-multisplit", PUFF, "--size", "8x8x4"], "choose 64, or a larger size"),
        (4, ["mg-multisplit", PUFF, "--iteration", "async"], "give --iteration sync"),
        (4, ["mg-multisplit", PUFF, "--counts-from", BOOK], "expected a run record"),
        (4, ["mg-linpack", EXAMPLES / "linpack/HPL.dat"], "lists 8 runs; choose one"),
        (4, ["mg-linpack", "--size", 99, "--grid", "1x3"], "leaves some of the 4 ranks idle"),
        (33, ["mg-pricer", BOOK, "--paths", 1024], "at most 32 ranks"),
        (4, ["mg-pricer", BOOK, "--rng", "sobol", "--target-error", 0.1], "give --paths"),
    ],
)
def test_a_job_that_cannot_be_rehearsed_is_refused(ranks: int, command: list[object], message: str) -> None:
    check_refusal([*command, *CPU, "--rehearse", ranks, "--mpi-trace", "rehearsed"], message)


@needs_otf2
def test_a_refused_rehearsal_keeps_the_earlier_trace() -> None:
    rehearse(2, "mg-jacobi", "--size", "9x9", "--iterations", 1)
    assert (
        launch(["mg-jacobi", "--size", "3x3", *CPU, "--rehearse", 64, "--mpi-trace", "rehearsed"]).status == 2
    )
    assert len(read_trace("rehearsed")) == 2
