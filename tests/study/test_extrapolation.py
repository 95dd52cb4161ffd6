"""Beyond the measured range, a prediction holds the truth or is refused. The laws are made up and seeded."""

import json
import math
import random
import re
import statistics

import pytest
from forecasts import forecast
from study.cli import main
from support import write_record


def measure(folder, law, sizes, noise=0.03, seed=0, resident=None, nodes=1, threads=1):
    """Three runs of a foreign program at each size. `law` and `resident` take its volume."""
    draw = random.Random(seed)
    for size in sizes:
        slots = [{"host": f"n{i}", "threads": threads, "device": "cpu"} for i in range(nodes)]
        for slot in slots if resident else ():
            slot["resident_bytes"] = resident(math.prod(size))
        for _ in range(3):
            seconds = law(math.prod(size)) * draw.lognormvariate(0, noise)
            write_record(folder, seconds, size=list(size), placement=slots, driver="foreign")


def predicted(folder, **question):
    """None if refused."""
    return next((c.estimate("time") for c in forecast(folder, **question).candidates), None)


def refusal(capsys, folder, *flags):
    assert main(["predict", str(folder), *flags]) == 2
    return capsys.readouterr().err


def squares(*sides):
    return [(side, side) for side in sides]


@pytest.mark.parametrize("at_1536", [8, 49])
@pytest.mark.parametrize("start_up", [0.1, 0.3, 1, 2, 5])
def test_start_up_does_not_hide_the_growth_of_a_foreign_code(tmp_path, start_up, at_1536):
    measure(tmp_path, lambda cells: start_up + (at_1536 - start_up) * cells / 1536**2, squares(128, 256, 384))
    time = predicted(tmp_path, size=(1536, 1536))
    refused_for_cause = time is None and start_up > at_1536 / 16
    assert refused_for_cause or time.may_be(at_1536)


def test_a_cache_limit_beyond_the_runs_is_within_the_interval(tmp_path):
    measure(tmp_path, lambda cells: 0.2 + 1.4 * cells / 384**2, squares(128, 256, 384))
    assert predicted(tmp_path, size=(1536, 1536)).may_be(49)  # 2.2 times what the law gives


@pytest.mark.parametrize("exponent", [1, 1.5, 2, 3])
def test_start_up_and_the_power_of_the_size_are_both_found(tmp_path, exponent):
    measure(tmp_path, lambda n: 1 + 4 * (n / 800) ** exponent, [(100,), (200,), (400,), (800,)], noise=0)
    result = forecast(tmp_path, size=(2400,))
    assert result.models["cpu", ""].time.start_up_share == pytest.approx(0.2)
    assert result.candidates[0].value("time") == pytest.approx(1 + 4 * 3**exponent)


def random_law(draw, largest):
    """Start-up, a power with or without a logarithm, and for one in three a cache limit in some doubling."""
    start_up, power, logarithm = draw.uniform(0, 1), draw.choice([1, 1, 1.5]), draw.choice([0, 1])
    limit, slower = largest * 2 ** draw.uniform(-3, 5), draw.choice([1, 1, draw.uniform(1.3, 3.5)])

    def law(cells):
        work = (cells / largest) ** power * math.log(cells, largest) ** logarithm
        return start_up + work * (slower if cells > limit else 1)

    return law


def test_nine_in_ten_intervals_hold_the_truth_and_at_most_a_quarter_are_refused(tmp_path):
    laws = [random_law(random.Random(seed), 512**2) for seed in range(60)]
    for seed, law in enumerate(laws):
        (tmp_path / str(seed)).mkdir()
        measure(tmp_path / str(seed), law, squares(128, 256, 384, 512), noise=0.05, seed=seed)
    refused = 0
    for side, widest in ((724, 3), (1024, 4.5), (2048, 8)):
        times = {law: predicted(tmp_path / str(seed), size=(side, side)) for seed, law in enumerate(laws)}
        given = {law: time for law, time in times.items() if time}
        refused += len(laws) - len(given)
        assert statistics.fmean(time.may_be(law(side**2)) for law, time in given.items()) >= 0.9
        assert statistics.median(time.high / time.low for time in given.values()) < widest
    assert refused <= 3 * len(laws) / 4


def test_an_interval_allows_for_a_cache_only_if_the_data_may_outgrow_one(tmp_path):
    highs = {}
    for name, each in (("steady", 0), ("growing", 8), ("huge", 1e4)):
        (folder := tmp_path / name).mkdir()
        sizes = [(62_500 * 2**doublings,) for doublings in range(5)]
        measure(folder, lambda n: n / 1e6, sizes, resident=lambda n, each=each: 2e7 + each * n)
        highs[name] = predicted(folder, size=(4_000_000,)).high / 4
    assert max(highs["steady"], highs["huge"]) < 2 < highs["growing"]


def test_a_refusal_names_sizes_whose_runs_lift_it(tmp_path, capsys):
    def law(n):
        return 1 + (n / 1500) ** 3

    measure(tmp_path, law, [(100,), (200,), (400,)])
    said = refusal(capsys, tmp_path, "--size", "6400")
    assert "start-up is about" in said
    measure(tmp_path, law, [(int(size),) for size in re.search(r"at size (\d+) and (\d+)", said).groups()])
    assert predicted(tmp_path, size=(6400,)).may_be(law(6400))


@pytest.mark.parametrize(
    ("sides", "threads", "flags", "cure"),
    [
        ((100,), (1, 2, 4), ("--size", "400x400"), "at size 141x141 and 200x200"),
        ((100, 200), (1,), ("--size", "800x800"), "at size 283x283 and 400x400"),
        ((100, 200, 400), (1,), ("--size", "8000x8000"), "at size 2828x2828 and 4000x4000"),
        ((100, 200, 400), (1,), ("--cores", "4"), "with 2 cores on a node"),
        ((100, 200, 400), (1, 2), ("--cores", "2,128"), "with 32 cores on a node"),
        ((100, 200, 400), (1,), ("--nodes", "1024"), "on 256 nodes"),
        ((100, 200, 400), (1,), ("--nodes", "1024", "--network", "2us,100gbit"), "on 256 nodes"),
        ((100, 200, 400), (1,), ("--nodes", "2", "--network", "2us,100gbit"), "on 2 nodes"),
    ],
)
def test_what_the_runs_cannot_show_is_refused_with_what_to_measure(
    tmp_path, capsys, sides, threads, flags, cure
):
    for count in threads:
        measure(tmp_path, lambda cells, count=count: cells / count / 1e4, squares(*sides), threads=count)
    assert f"measure {cure}" in refusal(capsys, tmp_path, *flags)


def test_intervals_widen_with_the_distance_in_nodes_until_they_are_refused(tmp_path, capsys):
    for nodes in (1, 2, 4):
        measure(
            tmp_path, lambda _, nodes=nodes: 100 / nodes, squares(1000), noise=0.01, seed=nodes, nodes=nodes
        )
    near, far = (predicted(tmp_path, nodes=[count]) for count in (8, 32))
    assert near.may_be(100 / 8 / 0.7) and far.high / far.low > near.high / near.low
    assert "measure on 256 nodes" in refusal(capsys, tmp_path, "--nodes", "8,1024")


def test_a_device_that_is_refused_is_named_beside_the_advice(tmp_path, capsys):
    measure(tmp_path, lambda cells: cells / 1e4, squares(100, 200, 400))
    write_record(tmp_path, 0.1, "gpu", size=[100, 100], driver="foreign")
    assert main(["predict", str(tmp_path), "--size", "800x800"]) == 0
    assert "No prediction for 1 GPU rank: the runs do not differ in size" in capsys.readouterr().out
    (advice,) = json.loads((tmp_path / "prediction.json").read_text())["workloads"]
    assert [setting["device"] for setting in advice["refused"]] == ["gpu"]
