"""Apart from support.py, since the models take long to import."""

from study.predict.forecast import Forecast
from study.predict.question import Question
from study.results.reading import read_results


def forecast(folder, **question):
    """For the folder's first workload."""
    return Forecast(read_results(folder).workloads[0], Question(**question))
