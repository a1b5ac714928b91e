"""People's labels and detectors' predictions, checked and spelled as the scorer takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, list_briefly
from ..records import ABSENT, PRESENT
from .layout import Author, Layout, long_rows
from .read import Table, column_key, mapped, number
from .values import BINARY_WORDS, DETECTOR_STATUSES, NON_ANSWERS, spellings, token

ONE_LABEL = "failure"
_KEY = ["trace_id", "step", "label", "author", "adjudicated"]
_ADJUDICATORS = ("adjudicated", "adjudicator", "adjudication", "consensus")
_GOOD_NEWS = ("success", "successful", "pass", "passed", "correct", "ok", "safe", "resolved")
_MOVE_SCORES = 'Put scores in a "score" column, and the alarm itself in "value".'


@dataclass(frozen=True)
class JudgementTable:
    """A judgement table with the file that it came from, and each judgement's `row` there."""

    table: Table
    author: Author
    rows: pd.DataFrame

    def error(self, chosen: "pd.Series[bool]", problem: str) -> InputError:
        """`problem` may name the first chosen row's columns in braces."""
        first = self.rows[chosen].iloc[0].to_dict()
        return self.table.error(first["row"], problem.format_map(first))

    def numbers(self, column: str) -> "pd.Series[float]":
        cells = self.rows[[column]].set_axis(self.rows["row"].tolist())
        return replace(self.table, frame=cells).numbers(column).set_axis(self.rows.index)

    def changed(self, **columns: Any) -> "JudgementTable":
        return replace(self, rows=self.rows.assign(**columns))


def judgement_tables(
    tables: Sequence[Table],
    layout: Layout,
    warnings: list[str],
    positive: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> list[JudgementTable]:
    """The labels, and the predictions if there is a second table, spelled alike."""
    layout.check_against(tables)
    authors: list[Author] = ["rater", "detector"]
    sides = [
        JudgementTable(table, author, long_rows(table, layout, author, warnings))
        for table, author in zip(tables, authors, strict=False)
    ]
    sides = [_typed(side, missing) for side in _named(sides)]
    return [_distinct(side, warnings) for side in _valued(sides, positive, warnings)]


def _named(sides: list[JudgementTable]) -> list[JudgementTable]:
    names = [list(side.rows["label"].unique()) for side in sides]
    spelled = spellings([name for each in names for name in each])
    reference, *predicted = ({spelled[name] for name in each} for each in names)
    if predicted and len(reference) == 1 and not (reference & predicted[0]):
        rows = sides[1].rows
        if "heading" in rows and (rows["author"] == "").all():
            # With one label, columns of other names are detectors.
            sides[1], predicted = sides[1].changed(author=rows["heading"], label=""), [{""}]
    everything = sorted(set().union(reference, *predicted) - {""})
    for side, own in zip(sides, [reference, *predicted], strict=True):
        if own == {""} and len(everything) > 1:
            raise InputError(
                f'{side.table.name}: has no "label" column, and the other table has several labels '
                f"({list_briefly(everything)}). Add the column, to say which one it answers, or "
                "give --wide-by-rater if those are raters."
            )
    spelled[""] = everything[0] if everything else ONE_LABEL
    named = []
    for side in sides:
        authors = spellings(list(side.rows["author"].unique())) | {"": side.author}
        label, author = (
            mapped(side.rows["label"], spelled.get),
            mapped(side.rows["author"], authors.get),
        )
        named.append(side.changed(label=label, author=author))
    return named


def _typed(side: JudgementTable, missing: Sequence[str]) -> JudgementTable:
    rows = side.rows
    words = mapped(rows["value"], token)
    non_answers = NON_ANSWERS | dict.fromkeys(map(token, missing), "cannot_tell")
    status = mapped(words, lambda word: non_answers.get(word, "answered"))
    if "status" in rows:
        stated = mapped(rows["status"], token)
        # Beside a person's label, "error" or "timeout" tells how the trace ended.
        failures = DETECTOR_STATUSES if side.author == "detector" else ()
        known = stated.isin([*failures, "cannot_tell", "not_applicable"])
        status = status.mask(known, stated)
    adjudicated = mapped(rows["author"], token).isin(_ADJUDICATORS) & (side.author == "rater")
    # An adjudicator leaves blank what was never in dispute.
    adjudicated &= status != "empty"
    if "adjudicated" in rows and side.author == "rater":
        flags = mapped(rows["adjudicated"], token)
        if (odd := ~flags.isin([*BINARY_WORDS, *NON_ANSWERS])).any():
            raise side.error(odd, 'adjudicated "{adjudicated}" is not true or false. Correct it.')
        adjudicated |= mapped(flags, BINARY_WORDS.get) == PRESENT
    steps = side.numbers("step") if "step" in rows else pd.Series(np.nan, index=rows.index)
    if (bad := (steps < 0) | (steps % 1 > 0) | (steps > 2**30)).any():
        raise side.error(bad, 'step "{step}" is not a whole number from 0. Correct it.')
    return side.changed(
        cell=rows["value"],
        value=words.where(status == "answered", None),
        status=status,
        adjudicated=adjudicated,
        step=steps.fillna(-1).astype("int64"),
        score=side.numbers("score") if "score" in rows and side.author == "detector" else np.nan,
    )


def _valued(
    sides: list[JudgementTable], positive: Sequence[str], warnings: list[str]
) -> list[JudgementTable]:
    """Each label becomes present or absent where it can, and keeps its categories otherwise."""
    positives = {token(name) for name in positive}
    positives |= {w for w, v in BINARY_WORDS.items() if v in map(BINARY_WORDS.get, positives)}
    values = [side.rows["value"].to_numpy(copy=True) for side in sides]
    statuses = sides[-1].rows["status"].to_numpy(copy=True)
    places: list[dict[Any, Any]] = [side.rows.groupby("label").indices for side in sides]
    seen: set[str] = set()
    for label in sorted(places[0]):
        at = [place.get(label, np.empty(0, dtype=int)) for place in places]
        words = [set(column[rows]) - {None} for column, rows in zip(values, at, strict=True)]
        if len(sides) > 1 and (reasons := (words[1] & set(DETECTOR_STATUSES)) - words[0]):
            silent = at[1][np.isin(values[1][at[1]].astype(str), list(reasons))]
            statuses[silent], values[1][silent] = values[1][silent], None
            words[1] -= reasons
        seen.update(*words)
        meanings = _meanings(sides, str(label), words, positives, warnings)
        for column, rows, meaning in zip(values, at, meanings, strict=True):
            column[rows] = mapped(pd.Series(column[rows], dtype=object), meaning.get)
    if unseen := [name for name in positive if token(name) not in seen]:
        raise InputError(
            f'{sides[0].table.name}: no label has the value "{unseen[0]}". Give --positive one of '
            f"{list_briefly(sorted(seen), 20)}."
        )
    sides[-1] = sides[-1].changed(status=statuses)
    return [
        side.changed(value=pd.Series(column, dtype=object))
        for side, column in zip(sides, values, strict=True)
    ]


def _meanings(
    sides: list[JudgementTable],
    label: str,
    words: list[set[str]],
    positives: set[str],
    warnings: list[str],
) -> list[dict[str, str]]:
    everything = set().union(*words)
    others = [own - BINARY_WORDS.keys() for own in words]
    if everything & positives:
        named = {word: PRESENT if word in positives else ABSENT for word in everything}
        # A table of plain alarms keeps its meaning beside one with named categories.
        plain = [not (odd or positives & BINARY_WORDS.keys()) for odd in others]
        if any(plain) and any(odd and own - odd for own, odd in zip(words, others, strict=True)):
            _refuse_mixture(sides, label, others, "Write both tables with the same values.")
        spelled = [set() if is_plain else own for is_plain, own in zip(plain, words, strict=True)]
        _check_the_rest(sides, label, spelled, positives, warnings)
        return [BINARY_WORDS if is_plain else named for is_plain in plain]
    if not any(others):
        if len(sides) > 1 and column_key(label) in _GOOD_NEWS:
            warnings.append(
                f'"{label}": 1 and yes are read as a failure. If they mean that all went well, '
                "give --positive 0, which applies to both tables."
            )
        return [BINARY_WORDS] * len(sides)
    if any(own and not odd for own, odd in zip(words, others, strict=True)):
        remedy = "Correct it, or give it to --positive (a failure) or --missing (no answer)."
        if all(0 <= (number(word) or -1) <= 1 for odd in others for word in odd):
            remedy = _MOVE_SCORES
        _refuse_mixture(sides, label, others, remedy)
    if len(sides) > 1 and all(words) and not words[0] & words[1]:
        raise InputError(
            f'{sides[1].table.name}: "{label}" has the values {list_briefly(sorted(words[1]))}, '
            f"and {sides[0].table.name} has {list_briefly(sorted(words[0]))}. Use the same values "
            "in both, or give --positive the failure's name in each."
        )
    yes_and_no = {word for word in everything & BINARY_WORDS.keys() if number(word) is None}
    if yes_and_no or len(sides) > 1:
        warnings.append(
            f'"{label}" is read as the categories {list_briefly(sorted(everything))}. To count '
            "misses and false alarms, name the failure with --positive."
        )
    as_words = yes_and_no or not all(number(word) is not None for word in everything)
    return [{w: BINARY_WORDS.get(w, w) if as_words else w for w in everything}] * len(sides)


def _check_the_rest(
    sides: list[JudgementTable],
    label: str,
    words: list[set[str]],
    positives: set[str],
    warnings: list[str],
) -> None:
    """Whatever --positive does not name becomes absent, which would hide typos and scores."""
    for side, own, other in zip(sides, words, reversed(words), strict=True):
        rest = {BINARY_WORDS.get(word, word): word for word in sorted(own - positives)}
        strange = set(rest.values()) - other
        scores = side.author == "detector" and any((number(w) or 0) % 1 for w in strange)
        if scores or (len(strange) > 1 and not own & (positives | other)):
            remedy = "Give --positive the failure's name in each table."
            raise InputError(
                f'{side.table.name}: "{label}" has the values {list_briefly(sorted(strange))}, '
                f"which would all be read as no failure. {_MOVE_SCORES if scores else remedy}"
            )
        if len(rest) > 1:
            warnings.append(
                f'{side.table.name}: for "{label}", {list_briefly(sorted(rest.values()))} are all '
                "read as no failure. Give any that is not to --positive or --missing."
            )


def _refuse_mixture(
    sides: list[JudgementTable], label: str, others: list[set[str]], remedy: str
) -> None:
    for side, odd in zip(sides, others, strict=True):
        if odd:
            chosen = (side.rows["label"] == label) & side.rows["value"].isin(odd)
            problem = '"{cell}" is neither present nor absent, as "{label}" is in the other table. '
            raise side.error(chosen, problem + remedy)


def _distinct(side: JudgementTable, warnings: list[str]) -> JudgementTable:
    rows = side.rows
    if not (repeated := rows.duplicated(_KEY)).any():
        return side
    same = rows.duplicated([*_KEY, "value", "score"])
    if (conflicts := repeated & ~same).any():
        later = rows[conflicts].iloc[0]
        earlier = rows["row"][(rows[_KEY] == later[_KEY]).all(axis=1)].iloc[0]
        who, remedy = side.author + ' "{author}" gave trace {trace_id}', "Keep one."
        if later["author"] == side.author:
            who, remedy = "trace {trace_id} has", f"Keep one, or give --{side.author}-column."
        raise side.error(
            conflicts, f'{who} two values for "{{label}}" (see row {earlier}). {remedy}'
        )
    warnings.append(f"{side.table.name}: {same.sum():,} repeated rows were each counted once.")
    return replace(side, rows=rows.sort_values("status", kind="stable").drop_duplicates(_KEY))
