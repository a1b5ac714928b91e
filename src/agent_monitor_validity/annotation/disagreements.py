"""Where raters differ, label by label, with the steps that each of them cited."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..prereg.codebook import Codebook
from ..records import Judgement
from ..views.view import View
from .display import trace_data
from .printable import render
from .returns import Remark, disputes


def disagreement_page(
    judgements: Iterable[Judgement],
    views: Mapping[str, View],
    codebook: Codebook,
    *,
    title: str,
    names: Mapping[str, str],
    remarks: Iterable[Remark] = (),
    summaries: Mapping[str, str] | None = None,
    introduction: str = "",
) -> str:
    """Return an HTML page of the first ratings that differ, by label. Rulings are left out.

    Traces go by their `names`, since an id can tell the source. One that is not in `views` is
    listed without its text, so `views` may be empty. `summaries` has a few words for each label.
    """
    given = [judgement for judgement in judgements if not judgement.adjudicated]
    disputed, remarks = disputes(given), list(remarks)
    readers = Counter((judgement.trace_id, judgement.label) for judgement in given)
    compared = Counter(label for (_, label), count in readers.items() if count > 1)
    differing = Counter(label for labels in disputed.values() for label in labels)
    order = sorted(disputed, key=names.__getitem__)
    shown = {names[one]: views[one] for one in order if one in views}
    traces = {name: trace_data(view.setup, view.steps) for name, view in shown.items()}
    sections = [
        {
            "label": label,
            "compared": compared[label.id],
            "summary": (summaries or {}).get(label.id, ""),
            "cases": [
                {"name": names[one], "sides": sides, "cited": _cited(sides)}
                for one in order
                if (sides := disputed[one].get(label.id))
            ],
            "unclear": [one for one in remarks if one.label == label.id and one.unclear],
        }
        for label in sorted(codebook.labels, key=lambda label: -differing[label.id])
    ]
    return render(
        "disagreements.html",
        title=title,
        introduction=introduction,
        edition=codebook.edition,
        stamps=sorted({judgement.kind for judgement in given} - {"human"}),
        sections=sections,
        traces=traces,
        names=names,
        notes=[remark for remark in remarks if not remark.label],
    )


def _cited(sides: Iterable[Judgement]) -> dict[int, list[str]]:
    raters: dict[int, list[str]] = {}
    for side in sides:
        for step in side.evidence:
            raters.setdefault(step, []).append(side.author)
    return raters
