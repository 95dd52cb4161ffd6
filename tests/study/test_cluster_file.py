"""mg-study's reading of cluster files."""

from pathlib import Path

import pytest
from cluster_files import LINK, MISTAKES, OFFER, POWERS, SHAPES
from study.common import InputError
from study.common.cluster import read_cluster
from study.common.prices import power_model
from study.common.toml_file import parse_toml


def parsed(text):
    return parse_toml(text, Path("offer.toml"))


def test_amounts_take_their_units():
    cluster = read_cluster(parsed(OFFER))
    (node,), fabric = cluster.nodes, cluster.fabric
    assert (node.gpu.memory_bandwidth, node.gpu.fp64, node.gpu.fp32) == pytest.approx((4.8e12, 34e12, 67e12))
    assert (node.gpu.memory, node.cpu.memory) == (141e9, 2**39)
    assert (fabric.bytes_per_s, fabric.message_s, fabric.wake_s) == pytest.approx((5e6, 40e-6, 17e-6))


def test_data_sheets_prices_and_the_network_outdate_no_run():
    assert power_model(parsed(OFFER)) == power_model(parsed(POWERS))


@pytest.mark.parametrize(("keys", "parts"), SHAPES.items())
def test_a_topology_has_its_nodes_switches_and_cables(keys, parts):
    shape = read_cluster(parsed(LINK + keys)).fabric.shape
    assert (shape.nodes, shape.switches, shape.cables) == parts


@pytest.mark.parametrize(("text", "key"), MISTAKES.items())
def test_a_mistake_is_refused_by_its_key(text, key):
    with pytest.raises(InputError, match=f"offer.toml: .*{key}"):
        read_cluster(parsed(text))
