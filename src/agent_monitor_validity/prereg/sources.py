"""The manifest's sources: where traces and published labels come from."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    JsonValue,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from ..records import Record
from .fields import LabelId, Slug, Text


class Upstream(Record):
    """A GitHub repository at a commit, a wheel with its digest, or an address above the paths."""

    github: Annotated[str, StringConstraints(pattern=r"^[\w.-]+/[\w.-]+$")] | None = None
    commit: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")] | None = None
    url: Annotated[str, StringConstraints(pattern=r"^https?://")] | None = None
    wheel: Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*==[\w.+!]+$")] | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")] | None = None

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        given = {key for key, value in self if value}
        if given not in ({"github", "commit"}, {"wheel", "sha256"}, {"url"}):
            raise ValueError('give "github" with "commit", "wheel" with "sha256", or "url"')
        return self

    @property
    def base_url(self) -> str:
        return self.url or f"https://raw.githubusercontent.com/{self.github}/{self.commit}"


class Inclusion(Record):
    """Which of a source's runs enter the pool. Ids are the source's own, and may hold `*`.

    `exclude` gives the reason for each id. Duplicates are removed, except in a reanalysis.
    """

    subsets: tuple[str, ...] = ()
    ids: tuple[Text, ...] = ()
    exclude: dict[Text, Text] = {}
    min_steps: NonNegativeInt = 0
    max_words: PositiveInt | None = None
    duplicates: Literal["remove", "keep"] | None = None


def _regular_expression(pattern: str) -> str:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error}). Correct it") from error
    if compiled.fullmatch(""):
        raise ValueError("matches the empty text. Make it match at least one character")
    return pattern


class Scrubbing(Record):
    """A source's changes to the scrubber: rules to `skip`, values to `keep`, its own `patterns`."""

    skip: tuple[str, ...] = ()
    keep: tuple[Text, ...] = ()
    patterns: dict[Slug, Annotated[str, AfterValidator(_regular_expression)]] = {}


class Flag(Record):
    """Mark the runs that the source's own `author` found `label` in, or that got such a `result`.

    `result` is a regular expression, which is looked for in what tools and guardrails returned.
    """

    label: LabelId | None = None
    author: Text | None = None
    result: Annotated[str, AfterValidator(_regular_expression)] | None = None

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if {key for key, value in self if value} not in ({"label", "author"}, {"result"}):
            raise ValueError('give "label" with "author", or "result"')
        return self


class Source(Record):
    """Name a set of runs, and say how it is read and what may be done with it.

    With `builds_on`, the adapter labels an earlier source's runs, or derives runs from them.
    `merge_subsets` makes one stratum, and one row of a report, of subsets too small to stand alone.
    """

    name: Slug
    title: str = ""
    adapter: Slug
    options: dict[str, JsonValue] = {}
    upstream: Upstream | None = None
    builds_on: Slug | None = None
    credit: Text
    licence: str = ""
    terms: Literal["full", "pointer", "excluded"] = "pointer"
    limits: str = ""
    include: Inclusion = Inclusion()
    merge_subsets: bool = False
    scrub: Scrubbing | None = None
    mask: tuple[Annotated[Text, StringConstraints(pattern=r"^[^*]")], ...] = ()
    flags: dict[Slug, Flag] = {}

    @property
    def pins(self) -> str:
        """The file that lists each upstream path with its SHA-256."""
        return f"corpus/{self.name}.sha256"
