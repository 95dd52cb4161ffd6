"""The advice: the recommendation, then the evidence."""

from pathlib import Path

import numpy as np

from ..common.files import make_folder, write_json, write_text
from ..output.document import Block, Note, Section, as_html, as_text
from ..results.machines import read_machines
from .advice import Advice
from .assumptions import assumptions
from .exports import advice_csv, advice_json
from .mix import read_mix
from .offers import read_offers
from .recommendation import recommendation
from .request import Request
from .tables import evidence_table, node_charts, option_table, workload_table

KEY = [
    "A round of the mix runs each workload as often as its weight says, one job at a time, on all the nodes. "
    "Its cost is its share of the nodes' price over their lifetime, and its electricity. The cost of "
    "ownership is that of a whole lifetime of such rounds. Staff, floor space and repairs count only if the "
    "prices hold them.",
    "Figures in italics after ≈ are modelled: measured runs, scaled by the data sheets' memory bandwidth and "
    "arithmetic rate. Ranges and bands are 95% intervals. A network's delay is simulated where a run has an "
    "MPI trace, and else modelled from the counted messages.",
]


def write_advice(folders: list[Path], offer_files: list[Path], request: Request, out: Path) -> str:
    """Returns the recommendation as text."""
    offers, machines = read_offers(offer_files), read_machines(folders)
    make_folder(out)
    with np.errstate(invalid="ignore"):  # NaN stands for what is not known
        advice = Advice(read_mix(machines, request), offers, request)
        assumed = assumptions(advice)
        answer = recommendation(advice, assumed)
        ranking = option_table("Each offer at its best, within the limits", advice.ranking, advice)
        charts: list[Block] = [
            node_charts(advice),
            Note("Hollow points mark each offer's best count of nodes."),
        ]
        details: list[Block] = [ranking, *charts, workload_table(advice.ranking), evidence_table(advice)]
        details += [
            Section(series.label, [option_table("Every count of nodes", series.options, advice)], folded=True)
            for series in advice.series
            if series.options
        ]
        table, data = advice_csv(advice), advice_json(advice, assumed)
    sections = [answer, Section("The offers compared", details), Section("How to read this", [*KEY])]
    write_text(out / "advice.html", as_html("Which nodes, and how many", sections))
    write_text(out / "advice.csv", table)
    write_json(out / "advice.json", data)
    return as_text(answer) + as_text(ranking)
