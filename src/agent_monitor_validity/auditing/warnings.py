"""Signs that two tables do not mean what they were read as."""

from collections.abc import Iterator

import pandas as pd

from ..boards.board_data import WHOLE_TRACE
from ..errors import list_briefly
from ..tables.judgement_table import JudgementTable


def misreading_warnings(labels: JudgementTable, predictions: JudgementTable) -> Iterator[str]:
    name, rows = predictions.name, predictions.rows
    if (lacks := rows["score"].isna()).any() and not lacks.all():
        shares = lacks[rows["value"].notna()].groupby([rows["author"], rows["label"]]).mean()
        if partly := sorted({author for author, _ in shares.index[(shares > 0) & (shares < 1)]}):
            yield f"{name}: some answers of {list_briefly(partly)} lack a score, so no AUC."
    steps = (side.rows["step"] for side in (labels, predictions))
    ours, theirs = (column[column != WHOLE_TRACE].min() for column in steps)
    if {ours, theirs} == {0, 1}:
        yield (
            f"{name}: steps start at {theirs}, and at {ours} in {labels.name}. Check that "
            "both number them alike."
        )


def decided_by_stratum(traces: pd.DataFrame, predictions: pd.DataFrame) -> list[str]:
    """Return the detectors whose answer varies, but never within a stratum."""
    if len(traces["group"].unique()) < 2:
        return []
    rows = predictions[["trace_id", "author", "label", "value"]].dropna()
    rows = rows.merge(traces[["trace_id", "group"]])
    overall = rows.groupby(["author", "label"])["value"].nunique()
    within = rows.groupby(["author", "label", "group"])["value"].nunique()
    decided = (overall > 1) & (within.groupby(["author", "label"]).max() == 1)
    return sorted({author for author, _ in decided.index[decided]})
