"""From a study file to its plan."""

from pathlib import Path

from .launch import read_launch
from .plan import Plan, Point
from .setting import Setting
from .sweep import Shared, Sweep
from .table import read_toml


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
    if not points:
        top.refuse("no point is left, since there is no GPU here; add the device cpu")

    repeats, warmup = top.get("repeats", 3).count(most=10_000), top.get("warmup", 1).count(0, 100)
    jobs = {}
    if shared.launch.launcher == "sbatch":
        for job in dict.fromkeys(point.job for point in points.values()):
            members = [point for point in points.values() if point.job == job]
            seconds = (repeats + warmup) * sum(point.timeout_s for point in members)
            jobs[job] = shared.launch.batch_script(job, [point.setting for point in members], seconds, out)
    return Plan(top.get("name", path.stem).text(), list(points.values()), repeats, warmup, jobs)
