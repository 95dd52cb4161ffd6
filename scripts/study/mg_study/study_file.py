"""From a study file to its plan."""

from collections.abc import Iterable
from pathlib import Path

from .launch import Launch, read_launch
from .plan import Plan, Point
from .setting import Setting
from .sweep import Shared, Sweep
from .table import read_toml

MOST_POINTS_IN_ALL = 100_000
MOST_RUNS = 1_000_000


def batch_scripts(launch: Launch, points: Iterable[Point], rounds: int, out: Path) -> dict[str, str]:
    jobs: dict[str, list[Point]] = {}
    for point in points:
        jobs.setdefault(point.job, []).append(point)
    scripts = {}
    for job, members in jobs.items():
        seconds = rounds * sum(point.timeout_s for point in members)
        scripts[job] = launch.batch_script(job, [point.setting for point in members], seconds, out)
    return scripts


def read_study(path: Path, out: Path) -> Plan:
    top = read_toml(path)
    if top.get("format", 1).count() > 1:
        top.at("format").refuse("this file needs a newer mg-study")
    top.allow_only("format", "name", "repeats", "warmup", "timeout_s", "cluster", "trace", "launch", "sweep")
    shared = Shared(
        launch=read_launch(top.get("launch", {})),
        cluster=top.at("cluster").existing_file() if top.find("cluster") else None,
        trace=top.get("trace", True).boolean(),
        timeout_s=top.get("timeout_s", 3600).count(most=10**7),
    )
    points: dict[Setting, Point] = {}
    for table in top.at("sweep").some():
        for point in Sweep(table, shared).points():
            if points.setdefault(point.setting, point).key != point.key:
                table.refuse(
                    "an earlier sweep of this name has the same point with other arguments; rename one"
                )
            if len(points) > MOST_POINTS_IN_ALL:
                table.refuse(f"the sweeps so far have over {MOST_POINTS_IN_ALL} points; split the study")
    if not points:
        top.refuse("no point is left, since there is no GPU here; add the device cpu")

    repeats, warmup = top.get("repeats", 3).count(most=10_000), top.get("warmup", 1).count(0, 100)
    if len(points) * (repeats + warmup) > MOST_RUNS:
        top.refuse(f"its points and repeats make over {MOST_RUNS} runs; lower repeats, or split the study")
    jobs = {}
    if shared.launch.launcher == "sbatch":
        jobs = batch_scripts(shared.launch, points.values(), repeats + warmup, out)
    return Plan(top.get("name", path.stem).text(), list(points.values()), repeats, warmup, jobs)
