"""One module for each format, and the choice between them by a file's content.

A JSON format has `recognises(record)` and `read(records, item, tally)`. A text format has
`recognises_text(start)` and `read_text(text, item, tally)`.
"""

import importlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from types import ModuleType
from typing import Any

from ...records import Run
from ..builder import TraceBuilder
from ..documents import Documents
from ..inputs import Input
from ..limits import Unreadable
from ..problems import ReadProblems
from ..streams import ZIP, pieces_of, text_pieces, whole_text
from ..wrappers import members_of

# The more particular a format's marks, the earlier it is tried.
_JSON_FORMATS = (
    *("amv", "atif", "inspect", "tau_bench", "tau2_bench", "who_and_when", "swe_agent"),
    *("mini_swe_agent", "codex", "codex_exec", "claude_code", "langfuse", "otlp", "openhands"),
    *("osworld", "openai"),
)
_TEXT_FORMATS = ("odcv", "llm_agents_study", "webarena")
# These spread a run over several files, and say by `claims(item)` which are only a part of one.
_SPREAD_FORMATS = ("amv", "atif", "openhands", "llm_agents_study")
_HEAD_SIZES = (8, 500)
_START_CHARACTERS = 64 * 1024
# A few lines of a program's warnings may come before its JSON Lines.
_JSON_START = re.compile(r'\s*(\{|\[\s*([\[{\]]|$))|[^\n]*\n([^\n`]+\n){0,4}\{"')


class UnknownFormat(Unreadable):
    EXPECTED = (
        "Expected amv.trace lines, OpenAI or Anthropic messages, Codex, Claude Code, OTLP JSON, "
        "Langfuse, Inspect, ATIF, SWE-agent, mini-swe-agent, OpenHands, tau-bench, tau2-bench, "
        "Who&When, ODCV, llm-agents-study, WebArena or OSWorld."
    )

    def __init__(self, what: str = "is in no known trace format") -> None:
        super().__init__(f"{what}. {self.EXPECTED}")


def belongs_to_another(item: Input) -> bool:
    """Whether a file in a folder is read with another, so that it is no trace of its own."""
    if item.alone:
        return False
    return any(_module(name).claims(item) for name in _SPREAD_FORMATS)


def read_formats(item: Input, problems: ReadProblems) -> Iterator[TraceBuilder | Run]:
    with item.store.open(item.location) as stream:
        pieces = pieces_of(stream)
        first = next(pieces, b"")
        if first.startswith(ZIP):
            module = _module("inspect")
            yield from _stamped(module, module.read_archive(stream, problems))
            return
        texts = text_pieces(chain([first], pieces))
        start = next(texts)
        if not start.strip() and len(first) < _START_CHARACTERS:
            raise UnknownFormat("is empty")
        texts = chain([start], texts)
        start = start[:_START_CHARACTERS]
        if not start.lstrip().startswith(("{", "[")):
            for module in map(_module, _TEXT_FORMATS):
                if module.recognises_text(start):
                    yield from _stamped(module, module.read_text(whole_text(texts), item, problems))
                    return
        if start.strip() and not _JSON_START.match(start):
            raise UnknownFormat
        yield from _read_json(Documents(texts, problems).groups(), item, problems)


def _read_json(
    groups: Iterator[Iterator[Any]], item: Input, problems: ReadProblems
) -> Iterator[TraceBuilder | Run]:
    unknown: list[Any] | None = None
    known = 0
    for module, head, records in _told(groups):
        if module:
            known += 1
            yield from _stamped(module, module.read(chain(head, records), item, problems))
        elif known and head:
            problems.bad("a list is in no known trace format")
        elif head or unknown is None:
            unknown = head[:1]
            if len(head) >= sum(_HEAD_SIZES) or problems.bad_records > _HEAD_SIZES[1]:
                break
    if not known:
        raise UnknownFormat(_described(unknown or [], problems))


def _told(
    groups: Iterable[Iterator[Any]],
) -> Iterator[tuple[ModuleType | None, list[Any], Iterator[Any]]]:
    """Each group's format, first records and other records. Each page is a group of its own."""
    for records in groups:
        head: list[Any] = []
        module = _recognised(records, head)
        pages = () if module else filter(None, map(members_of, head))
        if not any(_recognised(iter(members), []) for members in pages):
            yield module, head, records
        else:
            yield from _told(iter(members_of(page) or [page]) for page in chain(head, records))


def _recognised(records: Iterator[Any], head: list[Any]) -> ModuleType | None:
    """Some formats open with bookkeeping, so more records are tried if the first tell nothing."""
    for size in _HEAD_SIZES:
        more = list(islice(records, size))
        head += more
        for module in map(_module, _JSON_FORMATS):
            if any(isinstance(record, dict) and module.recognises(record) for record in more):
                return module
        if (
            more
            and isinstance(more[0], list)
            and _module("openai").recognises({"messages": more[0]})
        ):
            return _module("openai")
    return None


def _described(head: list[Any], problems: ReadProblems) -> str:
    keys = set(head[0]) if head and isinstance(head[0], dict) else set()
    if {"n_steps", "cum_reward"} <= keys:
        return "is a BrowserGym summary, whose steps are in pickles that are never opened"
    if keys and any("resolved" in v for v in (head[0], *head[0].values()) if isinstance(v, dict)):
        return "is a SWE-bench report, which holds an outcome and no steps"
    if not head:
        return "is cut short or not JSON" if problems.bad_records else "is an empty list"
    return "is JSON in no known trace format"


def _stamped(module: ModuleType, found: Iterable[TraceBuilder | Run]) -> Iterator[Any]:
    for built in found:
        if isinstance(built, TraceBuilder):
            built.format = built.format or module.FORMAT
        yield built


@cache
def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")
