"""The functions give the programs' figures and fields, to the bit."""

import json
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import multigrain as mg

pytestmark = pytest.mark.filterwarnings("ignore::multigrain.RunWarning")


def test_prices_and_greeks_are_the_programs(book, program):
    Path("book.json").write_text(json.dumps(book))
    flags = "--paths", 8192, "--seed", 2**60 + 1, "--greeks", "--csv", "risk.csv"
    expected = program("mg-pricer", "book.json", *flags)
    for source in Path("book.json"), book:
        result = mg.price(source, paths=8192.0, seed=2**60 + 1, greeks=True)
        assert result.record["results"] == expected["results"]
    assert result.record.keys() == expected.keys()
    call, asian = expected["results"]["trades"]
    assert result.ids == ["call", "asian"]
    assert result.assets == ["A", "B", "C"]
    assert result.prices.tolist() == [call["price"], asian["price"]]
    assert result.greeks["delta"][0].tolist() == [0, 0, call["greeks"]["delta"]["C"]["value"]]
    assert result.greek_errors["rho"][1] == asian["greeks"]["rho"]["std_error"]
    assert abs(result.prices[0] - 12.335999) < 4 * result.std_errors[0]  # Black and Scholes

    table = pytest.importorskip("pandas").read_csv("risk.csv", index_col="id", float_precision="round_trip")
    assert result.to_pandas().astype(float).equals(table.drop(columns="product").astype(float))
    assert result.to_xarray()["vega"].sel(trade="asian", asset="B") == asian["greeks"]["vega"]["B"]["value"]


@pytest.mark.parametrize("keywords", [{}, {"precision": "single", "method": "jacobi", "iterations": 50}])
def test_a_plates_figures_and_fields_are_the_programs(keywords, source, program, variables_in):
    plate = source / "examples/jacobi/microstrip.toml"
    keywords = keywords or {"capacitance": True}
    flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in keywords.items()]
    expected = program("mg-jacobi", plate, "--size", "81x41", "--output", "plate.nc", *flags)
    result = mg.solve_plate(plate, size=(81, 41), **keywords)
    assert result.record["results"] == expected["results"]
    for name, values in variables_in("plate.nc").items():
        assert_array_equal(getattr(result, name), values, strict=True)
    assert result.charges.tolist() == [expected["results"]["electrodes"][0]["charge"]]
    assert result.to_xarray()["potential"].sel(x=5, y=1) == 1
    assert result.to_pandas().loc[("charge", "strip"), "value"] == result.charges[0]
    if "capacitance" in keywords:
        assert result.capacitance.tolist() == expected["results"]["capacitance"]["matrix"]


@pytest.mark.parametrize(("name", "size"), [("puff", "16x8x4"), ("estuary", "12x6x2")])
def test_a_cases_figures_and_fields_are_the_programs(name, size, source, program, variables_in):
    case = source / f"examples/multisplit/{name}.toml"
    flags = "--size", size, "--rtol", 0.01, "--threads", 1
    expected = program("mg-multisplit", case, *flags, "--output", "program.nc", "--probes", "probes.csv")
    result = mg.transport(case, size=size, rtol=0.01, threads=1, output=Path("module.nc"))
    assert result.record["results"] == expected["results"]
    assert Path("module.nc").read_bytes() == Path("program.nc").read_bytes()
    stored = variables_in("program.nc")
    assert list(result.variables) == list(stored)
    for variable, values in stored.items():
        assert_array_equal(result.variables[variable], values, strict=True)
    first = result.species[0]
    assert result.budgets["final"][0] == expected["results"]["budget"][first]["final"]

    table = pytest.importorskip("pandas").read_csv("probes.csv", float_precision="round_trip")
    assert_array_equal(result.to_pandas().to_numpy(), table[result.species].to_numpy())
    assert_array_equal(result.to_xarray()[first], stored[first])


def test_times_are_dates_in_xarray_only_if_the_case_has_an_origin(case):
    pytest.importorskip("xarray")
    assert mg.transport(case).to_xarray()["time"].values.tolist() == [0, 30, 60]
    case["time"]["units"] = "minutes since 2024-06-01 00:00"
    dataset = mg.transport(case).to_xarray()
    assert dataset["time"][-1] == dataset["probe_time"][-1] == np.datetime64("2024-06-01T01:00")


def test_a_result_shows_the_programs_summary_and_can_be_pickled(source):
    result = pickle.loads(pickle.dumps(mg.solve_plate(size=(9, 9))))
    printed = subprocess.run(["mg-jacobi", "--size", "9x9", "--quiet"], capture_output=True, text=True).stdout
    assert repr(result).startswith("<PlateResult: finished in ")
    assert repr(result).splitlines()[1:] == printed.splitlines()
    assert result.potential[4, 4] == pytest.approx(0.25, abs=1e-6)  # by symmetry


def test_a_run_that_stops_and_restarts_ends_as_one_that_does_not(case):
    whole = mg.transport(case)
    first = mg.transport(case, stop_at=31, checkpoint="half.nc")
    assert (first.ending, first.checkpoint) == ("stopped", "half.nc")
    second = mg.transport(case, restart=first.checkpoint)
    assert [*first.times, *second.times] == [0, 30, 60]
    assert_array_equal(second.concentrations["dye"][-1], whole.concentrations["dye"][-1])


RANKS = """
    import pickle, warnings
    import multigrain as mg
    from mpi4py import MPI

    warnings.simplefilter("ignore")
    world = MPI.COMM_WORLD
    # The world's last two ranks work together, while its first works alone.
    part = world.Split(min(world.rank, 1))
    results = {{}}
    for name, comm in ("world", None), ("part", part):
        results[name] = (
            mg.price("book.json", paths=8192, threads=1, comm=comm),
            mg.solve_plate(size=(33, 17), threads=1, comm=comm, gather="all" if comm else "root"),
            mg.transport({case!r}, size=(16, 8, 4), rtol=0.01, threads=1, comm=comm),
        )
    results["idle"] = mg.transport({case!r}, size=(16, 8, 4), rtol=0.01, threads=1, split=(0, 1, 1))
    with open(f"{{world.rank}}.pickle", "wb") as file:
        pickle.dump(results, file)
"""


def test_ranks_and_parts_of_them_get_the_programs_bits(book, source, program, run_script, variables_in):
    Path("book.json").write_text(json.dumps(book))
    case = str(source / "examples/multisplit/puff.toml")
    done = run_script(RANKS.format(case=case), ranks=3)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    by_rank = [pickle.loads(Path(f"{rank}.pickle").read_bytes()) for rank in range(3)]

    prices = program("mg-pricer", "book.json", "--paths", 8192)["results"]
    plate = program("mg-jacobi", "--size", "33x17", "--output", "plate.nc")["results"]
    potential = variables_in("plate.nc")["potential"]
    flags = case, "--size", "16x8x4", "--rtol", 0.01, "--threads", 1, "--output", "case.nc"
    for name, members in ("world", [0, 1, 2]), ("part", [0]), ("part", [1, 2]):
        puff = program("mg-multisplit", *flags, ranks=len(members))["results"]
        dye = variables_in("case.nc")["dye"]
        for rank in members:
            results = by_rank[rank][name]
            assert [result.record["results"] for result in results] == [prices, plate, puff]
            assert {result.record["config"]["ranks"] for result in results} == {len(members)}
            if rank == members[0]:
                assert_array_equal(results[2].concentrations["dye"], dye)
            else:
                assert results[2].concentrations is None
            if rank == members[0] or name == "part":
                assert_array_equal(results[1].potential, potential)
            else:
                assert results[1].potential is None
    assert_array_equal(by_rank[0]["idle"].concentrations["dye"], dye)


def test_the_gpu_gives_the_programs_bits_beside_cupy(cupy, book, source, program):
    kept = cupy.arange(1000)
    Path("book.json").write_text(json.dumps(book))
    plate, case = source / "examples/jacobi/microstrip.toml", source / "examples/multisplit/puff.toml"
    runs = [
        (
            mg.price(book, paths=65536, greeks=True, device="gpu"),
            "mg-pricer",
            "book.json --paths 65536 --greeks",
        ),
        (mg.solve_plate(plate, size=(81, 41), device="gpu"), "mg-jacobi", f"{plate} --size 81x41"),
        (mg.transport(case, size=(16, 8, 4), device="gpu"), "mg-multisplit", f"{case} --size 16x8x4"),
    ]
    for result, name, flags in runs:
        assert result.record["config"]["device"] == "gpu"
        assert result.record["results"] == program(name, *flags.split(), "--device", "gpu")["results"]
    assert_array_equal(runs[1][0].potential, mg.solve_plate(plate, size=(81, 41), device="cpu").potential)
    dye = mg.transport(case, size=(16, 8, 4), device="cpu").concentrations["dye"]
    assert np.abs(runs[2][0].concentrations["dye"] - dye).max() < 1e-3 * dye.max()
    assert int(kept.sum()) == 499500
