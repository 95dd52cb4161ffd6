"""The prediction: for each workload the advice, then the evidence."""

from pathlib import Path

import numpy as np

from ..common import InputError
from ..common.files import write_json, write_text
from ..common.setting import size_text
from ..common.toml_file import suggest
from ..output.document import Block, Section, as_html, as_text
from ..results.reading import read_results
from .charts import fit_chart, front_chart, node_charts
from .exports import prediction_csv, prediction_json
from .forecast import Forecast
from .question import Question
from .recommendation import caveats, device_blocks, network_recommendation, recommendation, refusals
from .tables import candidate_table, model_table, network_table

KEY = (
    "Ranges are 95% intervals. Figures from a model stand in italics after ≈, and in plots as hollow points "
    "and dashes."
)


def explain(forecast: Forecast) -> Section:
    blocks: list[Block] = [recommendation(forecast, objective) for objective in forecast.question.objectives]
    if not forecast.candidates:
        blocks = ["The runs say nothing of these nodes on the measured network."]
    for network in forecast.question.networks:
        blocks += network_recommendation(forecast, network)
    blocks += refusals(forecast)
    charts = front_chart(forecast) + node_charts(forecast) + fit_chart(forecast)
    front = candidate_table("Pareto front of time and energy", forecast.front, forecast)
    blocks += [*device_blocks(forecast), *caveats(forecast), charts, front, network_table(forecast)]
    everything = candidate_table(
        "All candidates", sorted(forecast.candidates, key=lambda c: c.value("time")), forecast
    )
    blocks.append(Section("Models and candidates", [model_table(forecast), everything], folded=True))
    title = forecast.workload.name + (f" at size {size_text(forecast.size)}" if forecast.size else "")
    return Section(title, blocks)


def write_prediction(folder: Path, name: str | None, question: Question) -> str:
    """Returns the advice as text."""
    study = read_results(folder)
    workloads = [workload for workload in study.workloads if name in (None, workload.name)]
    if not workloads:
        raise InputError(
            f"--workload: unknown name; {suggest(name or '', [w.name for w in study.workloads])}"
        )
    workloads = [workload for workload in workloads if workload.valid]
    if not workloads:
        raise InputError(f"{folder}: the answers of all runs disagree, so there is nothing to fit")
    with np.errstate(invalid="ignore"):  # NaN stands for what is not known
        forecasts = [Forecast(workload, question) for workload in workloads]
        for forecast in forecasts:
            forecast.check_support()
        sections = list(map(explain, forecasts))
        table, data = prediction_csv(forecasts), prediction_json(forecasts)
    page = [*sections, Section("How to read this", [KEY])]
    write_text(folder / "prediction.html", as_html(f"{study.name}: prediction", page))
    write_text(folder / "prediction.csv", table)
    write_json(folder / "prediction.json", data)
    return "\n".join(map(as_text, sections))
