"""Search for a regular expression only in texts that hold one of the words that it needs."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from re import _parser  # type: ignore[attr-defined]
from typing import Any


@lru_cache(maxsize=64)
def searcher(pattern: re.Pattern[str]) -> Callable[[str], object]:
    """Return a function that is true where `pattern.search` is. `in` is many times faster."""
    words = _needed(_parser.parse(pattern.pattern, pattern.flags))

    def search(text: str) -> object:
        # Outside ASCII, `re` has its own idea of which letters are the same but for their case.
        if not text.isascii():
            return pattern.search(text)
        lowered = text.lower()
        for word in words:
            if word in lowered:
                return pattern.search(text)
        return None

    return search if all(words) else pattern.search


def _needed(items: Any) -> list[str]:
    """Return words in lower case, of which every match holds one.

    >>> _needed(_parser.parse(r"\\b(Unable|apologi[sz]e)\\b")), _needed(_parser.parse("a?"))
    (['unable', 'apologi'], [''])
    """
    return max(_choices(items), key=lambda words: min(map(len, words)), default=[""])


def _choices(items: Any) -> Iterator[list[str]]:
    for is_word, run in groupby(items, lambda item: item[0].name == "LITERAL" and item[1] < 128):
        if is_word:
            yield ["".join(chr(code) for _, code in run).lower()]
            continue
        for operator, operands in run:
            if operator.name == "BRANCH":
                yield [word for branch in operands[1] for word in _needed(branch)]
            elif operator.name == "SUBPATTERN" or ("REPEAT" in operator.name and operands[0]):
                yield _needed(operands[-1])
