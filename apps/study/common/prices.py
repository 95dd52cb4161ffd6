"""The prices of a cluster file. They do not change a run, so they are applied when its record is read."""

import math
import os
from pathlib import Path

from .cluster import POWER_KEYS, Cluster, NodeKind
from .files import Json
from .plan import CLUSTER_FILE, PLAN_FILE, Plan
from .runs import Run
from .toml_file import Entry, parse_toml, read_toml

JOULES_PER_KWH = 3.6e6


def priced_node(cluster: Cluster, host: str) -> NodeKind:
    """A host that the file lacks has unknown prices, unless no node has any."""
    unknown = math.nan if any(node.price_per_hour or node.gpu_price_per_hour for node in cluster.nodes) else 0
    return cluster.node_of(host) or NodeKind(price_per_hour=unknown, gpu_price_per_hour=unknown)


def cost_of(run: Run, cluster: Cluster) -> float | None:
    """As a run record defines it."""
    servers = {slot.get("gpu_server") for slot in run.slots}
    hourly = sum(priced_node(cluster, host).price_per_hour for host in {slot["host"] for slot in run.slots})
    for host in (part["host"] for part in run.parts if part.get("kind") == "gpu"):
        node = host.rpartition(":")[0] if host in servers else host
        hourly += priced_node(cluster, node).gpu_price_per_hour
    cost = hourly * run.time_s / 3600
    if cluster.price_per_kwh:
        cost += cluster.price_per_kwh * run.joules / JOULES_PER_KWH
    return cost if cost > 0 else None


def power_model(cluster: Entry) -> Json:
    """What a run's energy depends on: the file without its prices, data sheets and network."""

    def only(table: Entry, *keys: str) -> Json:
        return {key: entry.value for key in sorted(keys) if (entry := table.find(key))}

    nodes = [only(node, "hosts", *POWER_KEYS) for node in cluster.get("node", []).each()]
    gives_power = any(node.keys() - {"hosts"} for node in nodes)
    return only(cluster, "pue", "switch") | ({"node": nodes} if gives_power else {})


def planned_cluster(plan: Plan, out: Path) -> Entry:
    """The cluster file as the plan hands it to its runs."""
    text = plan.points[0].files.get(CLUSTER_FILE, "") if plan.points else ""
    return parse_toml(text, out / PLAN_FILE, CLUSTER_FILE)


def current_cluster(plan: Plan, out: Path) -> Entry:
    """The plan's copy stands in where the file is gone, as when the folder has moved to another machine."""
    return read_toml(Path(plan.cluster)) if os.path.isfile(plan.cluster) else planned_cluster(plan, out)
