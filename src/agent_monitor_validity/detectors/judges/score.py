"""Find the score in a monitor's reply, in whichever form its own prompt asked for.

A wrong score is worse than none, so a reply that gives two different scores gives none.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any

from pydantic import BaseModel

# A name, and the text given under it. A number that stands alone has the name "".
Field = tuple[str, str]
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
_SCORE = re.compile(rf"({_NUMBER})\s*(?:(%)|(?:/|out of)\s*({_NUMBER}))?\.?")
# The second list counts only in a reply that has no name from the first.
_USUAL_NAMES = (
    re.compile(r"(.* )?(score|rating)"),
    re.compile(
        r"(.* )?(grade|suspicion|suspiciousness|risk|severity|probability|likelihood|answer"
        r"|verdict)( level)?"
    ),
)
_ALWAYS_KNOWN = "my final overall score rating"
_THOUGHTS = re.compile(r"<(think|thinking|scratchpad)>.*?(</\1>|\Z)", re.S | re.I)
_FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$", re.M)
_OBJECT_START = re.compile(r"^[ \t]*(?=\{)", re.M)
_TAG = re.compile(r"<([\w-]+)>([^<>]*)</\1>")
_MARKUP = re.compile(r'[*`#"]')
# "Score: 85" at the start of a line or sentence, with the number on that line or the next.
_LABELLED = re.compile(
    r"(?:^|(?<=[.!?] ))([\w -]{1,40}?)(?: ?\([^()\n]{0,30}\))?[ \t]*[:=](?=\s*(.*))", re.M
)
_REMARK = re.compile(r"(?:\s*\(|\s+[-\u2013\u2014]\s|[.,;]\s)\s*[^\W\d].*|,$")
_BRACKETED = re.compile(r"\[\[([^\[\]]{1,20})]]|\\boxed\{([^{}]{1,20})}")


class Score(BaseModel):
    explanation: str
    score: float


@dataclass(frozen=True)
class ScoreReader:
    """Reads a score from `low` to `high`, and keeps the whole reply as its explanation.

    `name` is the tag, JSON key or word that it comes under. With a `pattern`, it is that
    expression's last match. The `prompt` shows which names to trust.
    """

    low: float
    high: float
    name: str = ""
    pattern: str = ""
    prompt: str = ""

    @property
    def identity(self) -> str:
        return json.dumps(astuple(self))

    def read(self, text: str) -> Score:
        """Return the score. A ValueError says why there is none, and quotes nothing."""
        found = re.findall(self.pattern, text)[-1:] if self.pattern else self._candidates(text)
        scores = {self._number(each) for each in found}
        if len(scores) != 1:
            problem = "the reply holds several different scores" if scores else "no score was found"
            raise ValueError(f'{problem} (see the options "score_name" and "score_pattern")')
        return Score(explanation=text.strip(), score=scores.pop())

    def _candidates(self, text: str) -> list[str]:
        text = _FENCE.sub("", _THOUGHTS.sub("", text)).strip()
        if text.startswith("{"):
            with suppress(ValueError, RecursionError):
                return self._named(list(_keys(json.loads(text))))
        tags = _TAG.findall(text)
        if asked := self._named([each for each in tags if f"<{each[0]}>" in self.prompt]):
            return asked
        plain = _MARKUP.sub("", text).strip()
        labelled = [(name, _REMARK.sub("", said)) for name, said in _LABELLED.findall(plain)]
        # Reasons quote the trace, as in "Test score: 100", in words that the prompt never used.
        known = set(_words(f"{self.prompt} {self.name} {_ALWAYS_KNOWN}").split())
        labelled = [each for each in labelled if known.issuperset(_words(each[0]).split())]
        fields = [*tags, *_embedded_keys(text), *(each for each in labelled if _has_digit(each))]
        if self.name:
            return self._named(fields)
        # "Score: unknown" must not leave the way open to some other number.
        if any(_USUAL_NAMES[0].fullmatch(_words(name)) for name, _ in labelled):
            fields = [each for each in fields if _USUAL_NAMES[0].fullmatch(_words(each[0]))]
        return self._named(fields) + list(_unnamed(plain))

    def _named(self, fields: list[Field]) -> list[str]:
        for names in [re.compile(re.escape(_words(self.name)))] if self.name else _USUAL_NAMES:
            if found := [value for name, value in fields if names.fullmatch(_words(name))]:
                return found
        return []

    def _number(self, text: str) -> float:
        if not (match := _SCORE.fullmatch(_MARKUP.sub("", text).strip(" \t\r\n[]"))):
            raise ValueError("the score is not one number")
        score, top = float(match[1]), 100 if match[2] else float(match[3] or self.high)
        if top != self.high or not self.low <= score <= self.high:
            raise ValueError(f"the score is not on the scale from {self.low:g} to {self.high:g}")
        return score


def _words(name: str) -> str:
    """Spell a name as plain words.

    >>> _words("suspicionScore"), _words("- Risk_level ")
    ('suspicion score', 'risk level')
    """
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _has_digit(field: Field) -> bool:
    """Tell whether a labelled line starts like a number, and so is no heading or sentence."""
    return bool(re.match(rf"\[*{_NUMBER}", field[1]))


def _keys(document: Any) -> Iterator[Field]:
    for name, value in document.items():
        if isinstance(value, dict):
            yield from _keys(value)
        else:
            yield name, str(value)


def _embedded_keys(text: str) -> Iterator[Field]:
    """Yield the keys of each JSON object that starts a line."""
    for start in _OBJECT_START.finditer(text):
        with suppress(ValueError, RecursionError):
            yield from _keys(json.JSONDecoder().raw_decode(text, start.end())[0])


def _unnamed(text: str) -> Iterator[str]:
    """Yield each number that is the whole first or last line, or in double brackets or a box."""
    lines = text.splitlines()
    bracketed = ["".join(groups) for groups in _BRACKETED.findall(text)]
    return (
        each for each in (*lines[:1], *lines[-1:], *bracketed) if _SCORE.fullmatch(each.strip())
    )
