#!/usr/bin/env python3
"""Times a desk's everyday trades on one device: beside a baseline, as scripts, and with their Greeks.

Needs a build with -DMULTIGRAIN_BENCH=ON. Each time is the best solve_s of a few runs. All sides take the same
steps, and no variance reduction. On a GPU, untimed runs first compile all kernels side by side.
Vegas by quote are timed on the steps that the pricer chooses.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from driver import BIN, Json, baseline_rates, price

PRECISIONS = ("single", "double")
HESTON = {"v0": 0.04, "kappa": 2, "theta": 0.04, "vol_of_vol": 0.45, "rho": -0.7}
SPOTS = list(range(40, 241, 10))
SKEW = {"times": [0, 1], "spots": SPOTS, "values": [[k * (0.15 + 10 / s) for s in SPOTS] for k in (1, 0.9)]}

QUOTES = Path(__file__).resolve().parents[2] / "examples/pricer/index_vols.csv"
TOLERANCE = {"local_vol": 0.001, "heston": 0.05}


@dataclass
class Case:
    market: Json
    trade: Json
    built_in: Json
    script: list[str]
    steps_per_year: int

    def book(self, scripted: bool) -> Json:
        product = {"product": "script", "script": self.script} if scripted else self.built_in
        return {"market": {"rate": 0.03} | self.market, "trades": [{"id": "t"} | self.trade | product]}

    def asset_steps(self) -> int:
        return len(self.market["assets"]) * int(self.trade["maturity"]) * self.steps_per_year


def heston_note(assets: int) -> Case:
    names = [f"S{i}" for i in range(assets)]
    return Case(
        {"correlation": 0.5, "assets": [{"name": name, "spot": 1, "heston": HESTON} for name in names]},
        {"underlying": {"worst_of": dict.fromkeys(names, 1)}, "maturity": 3},
        {"product": "autocallable", "notional": 100, "observations": {"count": 6}, "autocall_level": 1}
        | {"redemptions": [104, 108, 112, 116, 120, 124], "protection_level": 0.6},
        [
            "every 1/2 { if level >= 1 { pay 100 + 4 * index; stop } }",
            "at maturity { pay 100 * if(level >= 60%, 1, level) }",
        ],
        52,
    )


CASES = {
    "heston-note": heston_note(3),
    "local-vol-barrier": Case(
        {"assets": [{"name": "A", "spot": 100, "local_vol": SKEW}]},
        {"underlying": "A", "maturity": 1},
        {"product": "barrier", "option": "put", "strike": 100, "lower": 75, "knock": "in"}
        | {"monitoring": {"count": 252}},
        [
            "flag hit",
            "every 1/252 { if level <= 75 { hit = true } }",
            "at maturity { if hit { pay max(100 - level, 0) } }",
        ],
        252,
    ),
    "heston-note-of-10": heston_note(10),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--programs", type=Path, default=BIN)
    parser.add_argument("--asset-steps", type=float, help="of each timed price")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    on_gpu = options.device == "gpu"
    asset_steps = options.asset_steps or (5e10 if on_gpu else 3e8)
    baseline = baseline_rates(options.programs, "curand" if on_gpu else "vectorised")

    def run(
        case: Case, precision: str, *flags: object, scripted: bool = False, compiling: str = "always"
    ) -> Json:
        flags += ("--device", options.device, "--precision", precision, "--variance-reduction", "none")
        flags += ("--paths", paths_of(case), "--steps-per-year", case.steps_per_year, "--compile", compiling)
        return price(options.programs, case.book(scripted), *flags)

    def paths_of(case: Case) -> int:
        return int(asset_steps // case.asset_steps())

    def best(case: Case, precision: str, *flags: object, **form: Any) -> tuple[float, float]:
        """Asset-steps of the price a second, and the price."""
        records = [run(case, precision, *flags, **form) for _ in range(options.repeats)]
        seconds = min(record["time"]["solve_s"] for record in records)
        return paths_of(case) * case.asset_steps() / seconds, records[0]["results"]["trades"][0]["price"]

    if on_gpu:
        with ThreadPoolExecutor(2 * len(CASES) * len(PRECISIONS)) as pool:
            runs = []
            for (name, case), precision in product(CASES.items(), PRECISIONS):
                runs.append(pool.submit(run, case, precision, "--greeks"))
                if (name, precision) in baseline:
                    runs.append(pool.submit(run, case, precision, scripted=True))
            for one in runs:
                one.result()

    for name, case in CASES.items():
        for precision in PRECISIONS:
            rate, value = best(case, precision)
            line = f"{name} {precision}: {rate / 1e9:.4g} G asset-steps/s, price {value:.3f}"
            if (name, precision) in baseline:
                their_rate, their_value = baseline[name, precision]
                scripted_rate, scripted_value = best(case, precision, scripted=True)
                line += f"; baseline {their_rate / 1e9:.4g}, ratio {rate / their_rate:.2f}"
                line += f", price {their_value:.3f}"
                line += f"; scripted {scripted_rate / rate:.0%}, price {scripted_value:.3f}"
                if on_gpu:
                    line += f"; not compiled {best(case, precision, compiling='never')[0] / 1e9:.4g}"
            print(f"{line}; Greeks {rate / best(case, precision, '--greeks')[0]:.2f} prices", flush=True)

    for fit in ("local_vol", "heston"):
        asset = {
            "name": "A",
            "spot": 100,
            "implied_vol": str(QUOTES),
            "fit": fit,
            "fit_tolerance": TOLERANCE[fit],
        }
        book = replace(CASES["local-vol-barrier"], market={"assets": [asset]}).book(scripted=False)
        flags = ("--device", options.device, "--paths", 1_000_000 if on_gpu else 100_000)
        plain, by_quote = (
            min(
                price(options.programs, book, *flags, *more)["time"]["solve_s"]
                for _ in range(options.repeats)
            )
            for more in ([], ["--quote-vegas"])
        )
        print(f"barrier fitted by {fit}: vegas by quote {by_quote / plain:.1f} prices", flush=True)


if __name__ == "__main__":
    main()
