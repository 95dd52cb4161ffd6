"""The advice's figures for other programs: JSON and CSV."""

import dataclasses

from ..common.files import Json, finite
from ..common.setting import size_text
from ..output.csv_table import as_csv, interval_columns
from ..predict.candidates import summarise
from ..predict.exports import COLUMNS
from .advice import Advice
from .options import Option


def identity(option: Option) -> Json:
    return {"offer": option.offer.name, "device": option.device, "nodes": option.nodes}


def option_row(option: Option, advice: Advice) -> Json:
    row = identity(option) | {"origin": "modelled", "price": option.price}
    for figure, name in (COLUMNS | {"ownership": "cost_of_ownership"}).items():
        row |= interval_columns(name, summarise(option.draws[figure]))
    return row | {"meets_limits": not option.broken_limits(advice.request)}


def option_data(option: Option, advice: Advice) -> Json:
    workloads = [
        {"name": name, "device": one.device, **interval_columns("time_s", summarise(one.seconds))}
        | {"network_s": one.network_s, "network_origin": one.network_origin or None}
        for name, one in option.projections.items()
    ]
    return option_row(option, advice) | {"workloads": workloads}


def advice_json(advice: Advice, assumptions: list[str]) -> Json:
    data = {
        "objective": advice.objective,
        "currency": advice.currency,
        "best": advice.best and option_data(advice.best, advice),
        "best_by_objective": {key: best and identity(best) for key, best in advice.best_by_objective.items()},
        "ranking": [option_data(option, advice) for option in advice.ranking],
        "would_change": [
            {"if": t.condition, "best": t.winner and identity(t.winner)} for t in advice.break_evens
        ],
        "leads": list(map(dataclasses.asdict, advice.leads)),
        "mix": [
            {"name": j.name, "weight": j.weight, "size": size_text(j.problem.setting.size)}
            for j in advice.jobs
        ],
        "assumptions": assumptions,
        "candidates": [option_data(option, advice) for option in advice.options],
    }
    return dict(finite(data))


def advice_csv(advice: Advice) -> str:
    return as_csv(option_row(option, advice) for option in advice.options)
