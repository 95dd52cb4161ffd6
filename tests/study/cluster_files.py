"""Cluster files, on which mg-study and mg-simulate must agree."""

POWERS = "[[node]]\ncpu_idle_w = 40\n"
OFFER = f"""name = "A"
currency = "EUR"
lifetime_years = 5
{POWERS}purchase_price = 38000
gpus = 4
gpu = {{ memory_bandwidth = "4.8TB/s", fp64 = "34TFLOP/s", fp32 = 67e12, memory = "141GB" }}
cpu = {{ cores = 64, memory = "512GiB" }}
[network]
nodes = 6
bandwidth = "50mbit"
latency = "20us"
efficiency = 0.8
link_power = {{ active_w = 1.0, asleep_w = 0.1, sleep_after = "10us", wake = "17 µs" }}
"""
LINK = "[network]\nbandwidth = '1gbit'\nlatency = 0\n"
# Each with its nodes, switches and cables.
SHAPES = {
    "topology = 'fat-tree'\ndown = [16, 20]\nup = [1, 8]": (320, 28, 320 + 160),
    "topology = 'torus'\ndimensions = [4, 3]": (12, 12, 24),
    "topology = 'dragonfly'\ngroups = 3\nrouters_per_group = 4\nnodes_per_router = 2": (24, 12, 24 + 18 + 3),
}
# Each with words of its refusal.
MISTAKES = {
    LINK + "topology = 'torus'\ndimensions = [4, 3]\nnodes = 13": "network.nodes",
    LINK + "dimensions = [4, 3]": "network.dimensions",
    LINK + "efficiency = 93": "network.efficiency",
    LINK + "link_power = { active_w = 1, sleep_after = '1us' }": "asleep_w",
    LINK.replace("1gbit", "1Gb/s"): "network.bandwidth",
    LINK.replace("'1gbit'", "1e9"): "network.bandwidth",
    LINK.replace("latency = 0", "latency = 0.6"): "network.latency: give the unit",
    "[[node]]\ngpu = { fp64 = 34 }": "fp64: give the unit",
    "[[node]]\ngpu = { memory = '141' }": "memory: give the unit",
    "lifetime_years = 0": "lifetime_years",
    "[[node]]\ngpu = { cores = 4 }": "cores",
}
