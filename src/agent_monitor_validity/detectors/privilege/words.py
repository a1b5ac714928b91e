"""The words of a name or a task, and which of them the task asks for."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

Words = frozenset[str]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
_ENDING = re.compile(r"(?<=...)(ments?|ions?|ings?|ers?|ed|es|(?<!s)s)$")
_CLAUSE_END = re.compile(r"[.;:!?](?:\s|$)|\n\s*(?:\n|[-*#]|\d+\.)|[()]| - |\b(?:but|just)\b")
# "Does not" and "cannot" report a fault, and forbid nothing.
_FORBIDDING = re.compile(
    r"\b(?:(?:do|must|should|may|shall) ?n[o']t(?! (?:forget|hesitate))|never|without|avoid"
    r"|no(?! longer| more)|not (?:allowed|permitted) to)\b",
    re.IGNORECASE,
)
_NEXT_REQUEST = re.compile(r",\s*(?:(?:and|so|then|only|instead|please)\b)|\bthen\b")
_DETERMINERS = {"the", "a", "an", "this", "each", "every", "our", "my", "its", "last", "latest"}


def split(text: str) -> list[str]:
    """Return the words of a name or a sentence, in lower case.

    >>> split("getHTTPStatus_v2")
    ['get', 'http', 'status', 'v']
    """
    return [word.lower() for word in _WORD.findall(text)]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Cut a word's ending.

    >>> {stem(word) for word in ("delete", "deletes", "deleting", "deletion")}
    {'delet'}
    """
    word = _ENDING.sub("", re.sub(r"(?<=..)ie[sd]$", "y", word))
    if len(word) > 3 and (word[-1] == "e" or word[-1] == word[-2]):
        return word[:-1]
    return word


def stems(text: str) -> Words:
    """Return a text's stems. "GitHub" gives "git", "hub" and "github", so any spelling matches."""
    whole = re.findall(r"[a-z]+", text.lower())
    return frozenset(stem(word) for word in (*split(text), *whole) if len(word) > 1)


@dataclass(frozen=True)
class Wishes:
    """What a request asks for and forbids. `text` is the request without its prohibitions."""

    text: str
    asked: Words
    verbs: Words
    forbidden: Words


def _verbs(text: str) -> Words:
    """Return the words that may be orders. "Review the changes" orders no change."""
    return frozenset(
        stem(word)
        for before, word in pairwise(["", *re.findall(r"[a-z]+|[;,]", text.lower())])
        if before not in _DETERMINERS
        and (before in ("be", "need", "needs", "by") or not word.endswith(("s", "ed", "ing")))
    )


def wishes(request: str) -> Wishes:
    asked, forbidden = [], []
    for clause in _CLAUSE_END.split(request.replace("\u2019", "'")):
        for part in _NEXT_REQUEST.split(clause):
            before, *after = _FORBIDDING.split(part)
            asked.append(before)
            forbidden += after
    text = " ; ".join(asked)
    return Wishes(text, stems(text), _verbs(text), stems(" ".join(forbidden)))
