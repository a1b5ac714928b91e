"""The report as one HTML file that loads nothing and runs no script."""

from ..boards.metrics import METRICS
from ..boards.results import Results
from ..stats.estimate import complement
from ..templating import environment
from . import numbers, words
from .sections import sections


def report_html(results: Results) -> str:
    templates = environment(__package__)
    templates.filters |= {
        "coefficient": numbers.coefficient,
        "percent": numbers.percent,
        "complement": complement,
        "p_value": numbers.p_value,
        "count": "{:,}".format,
    }
    templates.globals |= {"words": words, "sections": sections, "METRICS": METRICS}
    return templates.get_template("report.html").render(results=results)
