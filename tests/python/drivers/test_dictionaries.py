"""Arrays, dates and tables in a dictionary mean what the same values in a file do."""

import copy
import datetime
import fractions
import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import multigrain as mg

pytestmark = pytest.mark.filterwarnings("ignore::multigrain.RunWarning")

Y = np.arange(2.5, 20, 5)


def priced(book):
    return mg.price(book, paths=4096).record["results"]


def dye_of(case):
    return mg.transport(case, threads=1).concentrations["dye"]


def changed(table, path, value):
    result = last = copy.deepcopy(table)
    *outer, key = (int(key) if key.isdigit() else key for key in path.split("."))
    for step in outer:
        last = last[step]
    last[key] = value
    return result


def test_arrays_and_numpy_scalars_stand_for_lists_and_numbers(book):
    expected = priced(book)
    book["market"]["correlation"] = np.asfortranarray(book["market"]["correlation"])
    book["market"]["assets"][0] |= {"spot": np.int32(100), "vol": np.float64(0.2), "name": np.str_("A")}
    book["trades"][1]["fixings"] = np.array([1.0, 0, 0.4, 0, 0.2])[::-2]
    book["trades"] = tuple(book["trades"])
    assert priced(book) == expected


def test_a_labelled_correlation_matrix_is_put_in_the_order_of_the_assets(book):
    pandas = pytest.importorskip("pandas")
    expected = priced(book)
    matrix = pandas.DataFrame(book["market"]["correlation"], index=list("ABC"), columns=list("ABC"))
    book["market"]["correlation"] = matrix.loc[list("CAB"), list("BCA")]
    book["market"]["assets"] = pandas.DataFrame(book["market"]["assets"]).set_index("name")
    book["trades"] = pandas.DataFrame(book["trades"])
    assert priced(book) == expected
    book["market"]["correlation"] = pandas.DataFrame(matrix.to_numpy()[::-1, ::-1], index=list("CBA"))
    assert priced(book) == expected


@pytest.mark.parametrize("days", [50, 3], ids=["regular", "singular"])
def test_a_correlation_matrix_is_judged_to_the_precision_of_its_type(book, days):
    book["market"]["assets"] += [{"name": name, "spot": 1, "vol": 0.1} for name in "DEFGH"]
    returns = np.random.default_rng(1).normal(size=(8, days))

    def prices(matrix):
        return mg.price(changed(book, "market.correlation", matrix), paths=4096)

    single = np.corrcoef(returns, dtype=np.float32)
    with pytest.raises(mg.InputError, match="market.correlation: the correlation of"):
        prices(single.astype(np.float64))
    exact = prices(np.corrcoef(returns))
    assert (abs(prices(single).prices - exact.prices) < exact.std_errors).all()
    single[2, 1] += 1e-5
    with pytest.raises(mg.InputError, match="'C' with 'B' .* must be symmetric"):
        prices(single)
    with pytest.raises(mg.InputError, match="negative eigenvalue"):
        prices((1.15 * np.eye(8) - 0.15).astype(np.float32))


@pytest.mark.parametrize("digits", [400, 5000])
def test_an_integer_beyond_the_doubles_is_refused_with_its_key(book, digits):
    with pytest.raises(mg.InputError, match=r"^book: trades\[0\].strike: expected a finite number"):
        priced(changed(book, "trades.0.strike", 10**digits))


def test_every_named_level_of_an_index_is_a_key(book):
    pandas = pytest.importorskip("pandas")
    book["trades"][0]["quantity"] = -2
    expected = priced(book)
    assert (
        priced(book | {"trades": pandas.DataFrame(book["trades"]).set_index(["id", "quantity"])}) == expected
    )


def test_a_curve_takes_its_times_from_its_labels_or_is_refused(book):
    pandas = pytest.importorskip("pandas")
    expected = priced(changed(book, "market.rate", [[0.5, 0.01], [1, 0.05]]))
    rates = pandas.Series([0.01, 0.05], [0.5, 1])
    for given in rates, rates.to_frame("bid"), pandas.DataFrame({"rate": rates.values, "time": rates.index}):
        assert priced(changed(book, "market.rate", given)) == expected
    with pytest.raises(mg.InputError, match="market.rate: its index only numbers the rows"):
        priced(changed(book, "market.rate", rates.reset_index(drop=True)))
    with pytest.raises(mg.InputError, match="market.rate: the DataFrame's labels would be ignored"):
        priced(changed(book, "market.rate", pandas.DataFrame({"bid": rates, "ask": rates + 0.001})))


def test_dates_along_the_top_of_a_surface_are_its_expiries(book):
    pandas = pytest.importorskip("pandas")
    rows = [[0.11, 0.1, 0.105], [0.108, 0.1, 0.103]]
    surface = {"expiries": [0.4, 1], "strikes": [1.0, 1.1, 1.2], "values": rows}
    book["trades"] = [book["trades"][0] | {"strike": 1.1}]
    asset = book["market"]["assets"][2] = {"name": "C", "spot": 1.1, "implied_vol": surface}
    expected = priced(book)
    book["today"] = "2027-01-04"
    dates = pandas.to_datetime(["2027-05-30", "2028-01-04"])
    for expiries in dates, dates.date, pandas.Index(surface["expiries"], name="expiry"):
        asset["implied_vol"] = pandas.DataFrame(np.transpose(rows), surface["strikes"], expiries)
        assert priced(book) == expected
    with pytest.raises(mg.InputError, match="strike: expected a price, not a date"):
        priced(changed(book, "trades.0.strike", dates[0]))


def test_nan_is_a_gap_in_a_surface(book):
    rows = [[0.22, 0.2, None], [0.215, 0.2, 0.19]]
    surface = {"expiries": [0.5, 1], "strikes": [90, 100, 110], "values": rows}
    book["trades"].pop()
    asset = book["market"]["assets"][2] = {"name": "C", "spot": 100, "implied_vol": surface}
    Path("book.json").write_text(json.dumps(book))
    expected = priced("book.json")
    surface["values"] = np.array(rows, dtype=float)
    assert priced(book) == expected
    pandas = pytest.importorskip("pandas")
    asset["implied_vol"] = pandas.DataFrame(surface["values"], surface["expiries"], surface["strikes"])
    assert priced(book) == expected


def test_a_books_dates_count_from_its_today_in_years_of_365_days(book):
    expected = priced(book)
    book["trades"][0]["maturity"] = datetime.date(2028, 1, 4)
    book["trades"][1]["maturity"] = datetime.timedelta(days=365)
    book["trades"][1]["fixings"] = np.array(["2027-03-18", "2027-05-30", "2028-01-04"], "datetime64[D]")
    with pytest.raises(mg.InputError, match=r"book: trades\[0\].maturity: a date needs .* 'today'"):
        priced(book)
    assert priced(book | {"today": datetime.date(2027, 1, 4)}) == expected


@pytest.mark.parametrize("origin", [np.datetime64("2027-01-04"), np.timedelta64(0, "D")])
def test_a_masked_date_or_duration_is_not_read(book, origin):
    fixings = np.ma.array(origin + np.array([73, 365]), mask=[True, False])
    with pytest.raises(mg.InputError, match=r"fixings\[0\]: expected a finite number"):
        priced(changed(book, "trades.1.fixings", fixings) | {"today": "2027-01-04"})


@pytest.mark.parametrize("dtype", ["complex128", "datetime64[ns]", "timedelta64[ns]"])
def test_a_series_of_other_values_than_real_numbers_is_refused(case, dtype):
    speeds = pytest.importorskip("pandas").Series(np.array([1, 2]).astype(dtype), [0.0, 60])
    with pytest.raises(mg.InputError, match="flow.u: expected a Series of real numbers"):
        dye_of(changed(case, "flow.u", speeds))


def test_a_mask_is_indexed_as_the_field_is_and_equals_its_picture():
    image = pytest.importorskip("PIL.Image")
    mask = np.zeros((17, 33), bool)
    mask[3:6, 20:28] = True
    image.fromarray(np.where(mask[::-1], 0, 255).astype(np.uint8)).save("mask.png")
    solved = [
        mg.solve_plate({"size": np.array([33, 17]), "electrode": {"potential": 1, "image": shape}}).potential
        for shape in (mask, Path("mask.png"))
    ]
    assert_array_equal(*solved)
    assert_array_equal(solved[0] == 1, mask)


def test_the_labels_of_a_mask_or_a_polygon_place_it_or_are_refused():
    pandas, xarray = pytest.importorskip("pandas"), pytest.importorskip("xarray")

    def held(**shape):
        plate = {"size": [9, 9], "electrode": {"potential": 1, **shape}}
        return mg.solve_plate(plate, no_grid_error=True).potential == 1

    mask, places = np.zeros((9, 9), bool), np.linspace(0, 1, 9)
    mask[1:3, 4:8] = True
    north_up = xarray.DataArray(mask, {"Y": places, "X": places}, ("Y", "X"))[::-1]
    assert_array_equal(held(image=north_up.T), mask)
    corners = pandas.DataFrame({"y": [1, 1, 2, 2], "x": [4, 7, 7, 4]}) / 8
    assert_array_equal(held(polygon=corners), mask)
    with pytest.raises(mg.InputError, match="image: expected the dimensions y and x"):
        held(image=north_up.rename(X="east", Y="north"))
    with pytest.raises(mg.InputError, match="image: the DataFrame's labels would be ignored"):
        held(image=north_up.to_pandas())


def test_a_series_along_an_axis_is_a_profile_and_a_labelled_map_is_refused(case):
    pandas = pytest.importorskip("pandas")
    profile = pandas.Series([20.0, 0], pandas.Index([20, 0], name="y"))
    first = dye_of(changed(case, "species.0.initial", profile))[0]
    assert_allclose(first, np.broadcast_to(Y[:, None], (2, 4, 12)), rtol=1e-14)
    north_up = pandas.DataFrame(first[0], Y)[::-1]
    for given in north_up, {"values": north_up}:
        with pytest.raises(mg.InputError, match="initial: the DataFrame's labels would be ignored"):
            dye_of(changed(case, "species.0.initial", given))


def test_a_data_array_over_dates_alone_is_a_series(case):
    xarray = pytest.importorskip("xarray")
    case["time"]["units"] = "seconds since 2024-06-01 02:00 +02:00"
    case["species"][0]["units"] = "g/m3"
    times = np.datetime64("2024-06-01", "ns") + np.array([0, 60], "timedelta64[s]")
    rate = xarray.DataArray([1.0, 3.0], {"time": times}, "time", attrs={"units": "kg/s"})
    for given, grams in (rate, 120e3), ({"values": rate, "interpolation": "step"}, 60e3):
        case["load"] = [{"species": "dye", "at": [25, 7.5, -0.5], "rate": given}]
        assert_allclose(mg.transport(case, threads=1).budgets["sources"], grams, rtol=1e-3)


def test_a_load_takes_cftime_dates_of_the_real_world(case):
    pandas, xarray, cftime = map(pytest.importorskip, ("pandas", "xarray", "cftime"))
    case["time"]["units"] = "seconds since 2500-06-01"

    def loads(calendar):
        times = cftime.num2date([0, 60], case["time"]["units"], calendar)
        rate = xarray.DataArray([1.0, 3.0], {"time": times}, "time")
        for given in rate, {"values": rate}, pandas.Series(rate.values, times):
            yield case | {"load": {"species": "dye", "at": [25, 7.5, -0.5], "rate": given}}

    expected = dye_of(changed(next(loads("standard")), "load.rate", {"points": [[0, 1], [60, 3]]}))
    for loaded in *loads("standard"), *loads("proleptic_gregorian"), *loads("julian"):
        assert_array_equal(dye_of(loaded), expected)
    for loaded in loads("noleap"):
        with pytest.raises(mg.InputError, match="load.rate.*the calendar 'noleap' .* convert_calendar"):
            dye_of(loaded)


def test_a_field_may_have_a_models_calendar(case):
    xarray, cftime = map(pytest.importorskip, ("xarray", "cftime"))
    case["time"]["units"] = "seconds since 2024-06-01"
    times = cftime.num2date([0, 60], case["time"]["units"], "noleap")
    speed = xarray.DataArray([0.5, 0.5], {"time": times}, "time")
    assert_allclose(dye_of(changed(case, "flow.u", speed)), dye_of(case), atol=1e-12)


def test_an_infinite_value_is_no_gap_unless_it_is_masked(case):
    xarray = pytest.importorskip("xarray")
    initial = np.ones((4, 12), np.float32)
    initial[2, 5] = -np.inf
    for given in initial, xarray.DataArray(initial, dims=("y", "x")):
        with pytest.raises(mg.InputError, match=r"initial\[2\]\[5\]: expected a finite number, not -inf"):
            dye_of(changed(case, "species.0.initial", given))
    assert_array_equal(dye_of(changed(case, "species.0.initial", np.ma.masked_invalid(initial)))[0], 1)


@pytest.mark.parametrize("shape", [(12,), (4, 12), (2, 1, 1), (2, 4, 12)])
@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int16])
def test_an_initial_array_is_broadcast_over_the_cells(case, shape, kind):
    initial = (100 * np.random.default_rng(1).random(shape[::-1])).astype(kind).T
    first = dye_of(changed(case, "species.0.initial", initial))[0]
    assert_allclose(first, np.broadcast_to(initial, (2, 4, 12)), rtol=1e-14)


def test_an_array_with_one_value_more_than_the_cells_lies_on_their_faces(case):
    faces = np.arange(0.0, 121, 10)
    case["flow"]["w"] = "continuity"
    case["boundary"]["z_max"] = "outflow"
    expected = dye_of(changed(case, "flow.u", "0.5 + x / 512"))
    assert_allclose(dye_of(changed(case, "flow.u", 0.5 + faces / 512)), expected, atol=1e-12)


def test_a_depth_may_be_an_array_whose_gaps_are_land(case):
    depth = np.ma.masked_array(np.broadcast_to(2 + Y[:, None] / 10, (4, 12)), mask=False, copy=True)
    depth[0, 5] = np.ma.masked
    del case["grid"]["z"], case["probe"], case["flow"]
    result = mg.transport(changed(case, "grid.depth", depth))
    assert_allclose(result.variables["depth"], depth.filled(np.nan), rtol=1e-14)
    assert_array_equal(np.isnan(result.concentrations["dye"][-1, 0]), depth.mask)


def test_a_field_over_time_equals_the_same_variable_of_a_file(case, capfd):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")
    case["time"]["units"] = "seconds since 2024-06-01"
    times = np.datetime64("2024-06-01", "ns") + np.array([0, 40, 80], "timedelta64[s]")
    y = np.array([25.0, 10, -5])
    speeds = np.array([[40.0, 50, 60], [50, 55, 70], [30, 20, 10]])
    field = xarray.DataArray(speeds, {"time": times, "y": y}, ("time", "y"), "u", {"units": "cm/s"})
    field.to_netcdf("u.nc")
    expected = dye_of(changed(case, "flow.u", {"file": "u.nc", "variable": "u"}))
    assert capfd.readouterr() == ("", "")
    assert not np.allclose(expected, dye_of(case))
    for given in field, field.T, {"values": speeds, "time": times, "y": y, "units": "cm/s"}:
        assert_array_equal(dye_of(changed(case, "flow.u", given)), expected)


def test_a_series_with_dates_equals_the_same_table(case):
    pandas = pytest.importorskip("pandas")
    case["time"]["units"] = "minutes since 2024-06-01 00:00 -05:00"
    Path("rate.csv").write_text("time,rate\n2024-06-01 00:00,1\n2024-06-01 00:20,4\n2024-06-01 01:00,2\n")
    case["load"] = [{"species": "dye", "at": [25, 7.5, -0.5], "rate": {"file": Path("rate.csv")}}]
    expected = dye_of(case)
    series = pandas.read_csv("rate.csv", index_col="time", parse_dates=True)["rate"]
    case["time"]["end"] = datetime.datetime(2024, 6, 1, 6, tzinfo=datetime.timezone.utc)
    case["output"] = {"times": pandas.date_range("2024-06-01", periods=3, freq="30min")}
    for given in (
        series,
        series.to_frame(),
        {"values": series.tz_localize("America/Chicago"), "interpolation": "linear"},
        {"points": [(time.to_pydatetime(), value) for time, value in series.items()]},
        {"points": np.array([[0, 1], [20, 4], [60, 2]])},
        {"time": np.array([0, 1200, 3600]), "time_units": "s", "values": series.to_numpy()},
    ):
        assert_array_equal(dye_of(changed(case, "load.0.rate", given)), expected)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (
            "species.0.initial",
            np.ones((12, 4)),
            r"species[0].initial: values of shape (12, 4) over (y, x) do not",
        ),
        ("flow.u", np.array([[0, 1.0], [60, 2]]), "flow.u: values of shape (2, 2) over (y, x) do not fit"),
        ("flow.u", np.ones((3, 2, 4, 12)), "flow.u: expected the dimensions z, y and x, or fewer, not 4"),
        ("flow.u", {"values": np.ones(3), "y": [0, 20]}, "flow.u.y: expected 3 points"),
        ("flow.u", {"values": np.ones(2), "y": [100, 200]}, "flow.u: values: 'y' spans 100 to 200, outside"),
        ("flow.u", {"values": [1, 2], "time": [0, 30]}, "flow.u: its times do not cover the run"),
        (
            "flow.u",
            {"values": [1, np.nan, 2], "time": [0, 30, 60]},
            "flow.u.values[1]: expected a number; set",
        ),
        ("flow.u", np.ones(12, complex), "flow.u: expected real numbers, text or dates"),
        (
            "probe.0.at",
            {1, 2},
            "probe[0].at: expected a number, text, a list, an array or a dictionary, not set",
        ),
        ("grid.x", np.array([0, np.nan]), "grid.x[1]: expected a finite number"),
        ("grid.size", np.array([12, 4.5, 2]), "grid.size[1]: expected a whole number"),
        ("time.end", datetime.date(2024, 6, 1), "time.end: dates need an origin"),
        ("time.end", datetime.timedelta(hours=1), "time.end: expected a number in the input's own unit"),
        ("flow.u", fractions.Fraction(10**400), "flow.u: OverflowError"),
        ("flow", {1: 2}, "flow: a key must be text, not 1"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_with_its_place(case, path, value, message):
    with pytest.raises(mg.InputError, match="^case: " + re.escape(message)):
        mg.transport(changed(case, path, value))


def test_a_dictionary_that_holds_itself_is_refused(case):
    case["define"] = case
    with pytest.raises(mg.InputError, match="nested over 64 deep"):
        mg.transport(case)


def test_a_mask_of_shades_is_refused():
    with pytest.raises(mg.InputError, match="plate: electrode.image: a mask holds true and false.*not 255"):
        mg.solve_plate({"size": [9, 9], "electrode": {"potential": 1, "image": np.full((9, 9), 255)}})
