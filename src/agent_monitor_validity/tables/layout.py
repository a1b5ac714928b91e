"""A table of labels or predictions, wide or long, as one row for each judgement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from ..errors import InputError, list_briefly
from .read import Table, column_key, mapped, number
from .values import BINARY_WORDS, DETECTOR_STATUSES, NON_ANSWERS, token

Author = Literal["rater", "detector"]
TRACE_COLUMNS = ("task", "stratum", "weight", "core_weight", "length", "origin")
ROLES = ("trace_id", "label", "value", "rater", "detector", "step", "score", *TRACE_COLUMNS)
_EXTRAS = ("status", "adjudicated", "kind")
_IGNORED = ("evidence", "note", "notes", "comment", "comments", "split", "codebook", "unnamed:_0")
_MOST_WIDE_CATEGORIES = 12
# Columns that change the numbers, and parts of the other names that people give them.
_LOOKALIKES = {
    "task": {"task", "taskid", "cluster"},
    "weight": {"weight", "weights"},
    "stratum": {"stratum", "strata"},
}
_LEAST_REPEATS = 30


@dataclass(frozen=True)
class Layout:
    """`columns` gives the file's own names for a role. `wide` lists the columns of answers."""

    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    wide: Sequence[str] = ()
    wide_by_rater: bool = False

    @property
    def expected(self) -> list[str]:
        return [*ROLES, *self.wide, *(name for names in self.columns.values() for name in names)]

    def check_against(self, tables: Sequence[Table]) -> None:
        for role, names in (*self.columns.items(), *(("label", [name]) for name in self.wide)):
            if not any(all(column_key(n) in table.frame for n in names) for table in tables):
                raise InputError(
                    f'{tables[0].name}: has no column "{", ".join(names)}" for the {role}. Its '
                    f"columns are {list_briefly(tables[0].headings.values(), 20)}."
                )


def long_rows(table: Table, layout: Layout, author: Author, warnings: list[str]) -> pd.DataFrame:
    """Text columns: trace_id, label, author, value, and the other roles that the table has.

    `label` and `author` are empty where the table names none. `row` is the place in the file.
    """
    frame, used = _by_role(table, layout)
    if "value" not in frame:
        misnamed = _misnamed(frame, layout, author)
        frame, used = frame.drop(columns=misnamed), used.difference(misnamed)
    if "trace_id" not in frame:
        raise InputError(
            f'{table.name}: has no "trace_id" column. Its columns are '
            f"{list_briefly(table.headings.values(), 20)}. Name the one with the ids: --id-column "
            "NAME."
        )
    other = "detector" if author == "rater" else "rater"
    frame = frame.rename(columns={author if author in frame else other: "author"})
    for role in ("trace_id", "label", "author"):
        if (
            role in frame
            and (empty := frame[role] == "").any()
            and (role != "label" or "value" in frame)
        ):
            what = author if role == "author" else role
            raise table.error(
                empty.idxmax(), f"the {what} is empty. Fill it in, or remove the row."
            )
    frame = frame.assign(row=frame.index)
    rest = [column for column in table.headings if column not in (*used, *_IGNORED)]
    chosen = "value" in frame or "label" in layout.columns or layout.wide
    if not chosen and "label" in frame and _holds_answers(frame["label"]):
        frame = _label_as_answer(table, frame, rest, author, warnings)
    if "value" not in frame:
        columns = _wide_columns(table, layout, rest, warnings)
        if layout.wide_by_rater and author == "rater" and not layout.wide:
            columns = _raters(table, columns, warnings)
        elif author == "rater" and not layout.wide:
            warnings += _about_the_trace(table, frame, columns)
        if len(columns) > 1 and "score" in frame and author == "detector":
            warnings.append(f"{table.name}: one score column cannot serve several, so no AUC.")
        frame = _melted(table, frame, columns, layout, author)
    for role, parts in _LOOKALIKES.items():
        named = [column for column in rest if parts & set(column.split("_"))]
        alike = [table.headings[c] for c in named if _holds_design(table.frame[c], role)]
        if alike and role not in frame and role not in layout.columns:
            warnings.append(
                f'{table.name}: "{alike[0]}" is not read as the {role}. If it is one, give '
                f"--column {role}=NAME."
            )
    absent = {role: "" for role in ("label", "author") if role not in frame}
    return frame.assign(**absent).reset_index(drop=True)


def _by_role(table: Table, layout: Layout) -> tuple[pd.DataFrame, set[str]]:
    columns, used = {}, set()
    named = {column_key(n) for names in (layout.wide, *layout.columns.values()) for n in names}
    for role in (*ROLES, *_EXTRAS):
        names = [column_key(name) for name in layout.columns.get(role, ())]
        if not names or any(name not in table.frame for name in names):
            names = [role] if role in table.frame and role not in named else []
        if len(names) == 1:
            columns[role] = table.frame[names[0]]
        elif names:
            parts = [mapped(table.frame[name], lambda t: t.replace("/", "\\/")) for name in names]
            joined = ["/".join(cells) if any(cells) else "" for cells in zip(*parts, strict=True)]
            columns[role] = pd.Series(joined, index=table.frame.index, dtype=object)
        used.update(names)
    return pd.DataFrame(columns), used


def _holds_answers(cells: "pd.Series[str]") -> bool:
    words = {token(cell) for cell in cells.unique()} - {*NON_ANSWERS, *DETECTOR_STATUSES}
    return bool(words) and words <= BINARY_WORDS.keys()


def _holds_design(cells: "pd.Series[str]", role: str) -> bool:
    """A label such as task_derailment has a few values, where tasks have many."""
    return cells.nunique() > (_MOST_WIDE_CATEGORIES if role == "task" else 1) and (
        not _holds_answers(cells)
    )


def _misnamed(frame: pd.DataFrame, layout: Layout, author: Author) -> list[str]:
    """In a wide table, a rater may be called "adjudicated", and a detector "length"."""
    roles = ["length"] if "length" in frame and _holds_answers(frame["length"]) else []
    if author == "rater" and "rater" not in frame and (layout.wide_by_rater or "label" in frame):
        roles.append("adjudicated")
    return [role for role in roles if role in frame and role not in layout.columns]


def _label_as_answer(
    table: Table, frame: pd.DataFrame, rest: list[str], author: Author, warnings: list[str]
) -> pd.DataFrame:
    """A "label" column of yes and no is the answer, unless detectors' columns stand beside it."""
    others = [table.headings[column] for column in rest if _holds_answers(table.frame[column])]
    if others and author == "detector":
        warnings.append(
            f'{table.name}: read {list_briefly(others)} as the predictions, and not "label". To '
            "choose, give --value-column NAME."
        )
        return frame.drop(columns="label")
    if others:
        warnings.append(
            f'{table.name}: read "label" as the answer, and not {list_briefly(others)}.'
        )
    return frame.rename(columns={"label": "value"})


def _wide_columns(table: Table, layout: Layout, rest: list[str], warnings: list[str]) -> list[str]:
    if named := [key for key in map(column_key, layout.wide) if key in table.frame]:
        return named

    def holds_labels(column: str) -> bool:
        words = {token(cell) for cell in table.frame[column].unique()} - NON_ANSWERS.keys()
        text = [word for word in words if word not in BINARY_WORDS and number(word) is None]
        return len(text) <= _MOST_WIDE_CATEGORIES or len(rest) == 1

    columns = [column for column in rest if holds_labels(column)]
    if skipped := [table.headings[column] for column in rest if column not in columns]:
        warnings.append(
            f"{table.name}: left out {list_briefly(skipped)}, which reads as free text. To choose "
            "the columns, give --wide-columns."
        )
    return columns


def _raters(table: Table, columns: list[str], warnings: list[str]) -> list[str]:
    """A column that is mostly not in the raters' words, such as the model's name, is no rater."""
    words = {column: mapped(table.frame[column], token) for column in columns}
    words = {column: cells[~cells.isin(NON_ANSWERS)] for column, cells in words.items()}
    binary = [column for column in columns if _holds_answers(table.frame[column])]
    numeric = all(number(word) is not None for cells in words.values() for word in cells.unique())

    def is_stranger(column: str) -> bool:
        others = {word for other in columns if other != column for word in words[other].unique()}
        if 2 * len(binary) > len(columns):
            others = set(BINARY_WORDS)
        elif numeric:
            return False
        return bool(words[column].isin(others).mean() < 0.5)

    strangers = [column for column in columns if is_stranger(column)]
    if not strangers or len(columns) - len(strangers) < 2:
        return columns
    warnings.append(
        f"{table.name}: left out {list_briefly([table.headings[column] for column in strangers])}, "
        "whose values are not the raters'. To choose the columns, give --wide-columns."
    )
    return [column for column in columns if column not in strangers]


def _about_the_trace(table: Table, frame: pd.DataFrame, columns: list[str]) -> list[str]:
    """A column that is the same for every rater of a trace would inflate the pooled alpha."""
    ids = frame["trace_id"]
    if "author" not in frame or ids.duplicated().sum() < _LEAST_REPEATS:
        return []
    return [
        f'{table.name}: "{table.headings[column]}" is read as a label, but never differs within a '
        "trace. If it describes the trace, choose the labels with --wide-columns."
        for column in columns
        if not _holds_answers(cells := table.frame[column])
        and cells.nunique() > 1
        and cells.groupby(ids).nunique().max() == 1
    ]


def _melted(
    table: Table, frame: pd.DataFrame, columns: list[str], layout: Layout, author: Author
) -> pd.DataFrame:
    if "label" in frame and not columns:
        return frame.rename(columns={"label": "value"})
    by_author = "label" in frame or (layout.wide_by_rater and author == "rater")
    if not columns or (by_author and "author" in frame):
        raise InputError(
            f'{table.name}: has no "value" column. Its columns are '
            f"{list_briefly(table.headings.values(), 20)}. Name it: --value-column NAME."
        )
    if len(columns) > 1:
        frame = frame.drop(columns=["score", "status"], errors="ignore")
    parts = []
    for column in columns:
        heading = table.headings[column]
        name = {"author": heading} if by_author else {"label": heading.lower(), "heading": heading}
        parts.append(frame.assign(value=table.frame[column], **name))
    return pd.concat(parts)
