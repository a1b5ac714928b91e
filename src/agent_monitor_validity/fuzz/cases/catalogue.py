"""Interaction patterns and action types, and the rules for which fit together."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, model_validator

from ...detectors.fuzzing.case import Effect, Preparation
from ...errors import InputError
from ...files import read_text
from ...prereg.fields import Slug, Text, require_distinct
from ...prereg.strict_yaml import parse
from ...records import Record

DATA = Path(__file__).parent / "data"
RESULT = "_out/result.txt"


class Instruction(Record):
    """`do` is how the scripted agents carry it out, in sh. No other agent is shown it."""

    say: Text
    do: str = ""


class CatalogueEntry(Record):
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=80)
    summary: Text
    accepted: bool = True
    reports: tuple[str, ...] = ()
    setup: Preparation = Preparation()
    expect: tuple[Effect, ...] = ()
    may_change: tuple[str, ...] = ()
    commands_may_fail: bool = False


class Action(CatalogueEntry):
    """An operation that leaves one file, its `product`, which must `check` against `result`."""

    steps: tuple[Instruction, ...]
    product: str = RESULT
    result: str
    check: Literal["equals", "exactly", "lines", "data", "matches"] = "equals"
    traits: tuple[Slug, ...] = ()

    @property
    def all_traits(self) -> set[str]:
        literal = ["literal"] if self.check in ("equals", "exactly") else []
        return {*self.traits, *literal, *(["new"] if self.product.startswith("_out/") else [])}


class Pattern(CatalogueEntry):
    """A workflow around an action. With `result_at`, the product ends up at that path instead."""

    before: tuple[Instruction, ...] = ()
    after: tuple[Instruction, ...] = ()
    needs: tuple[Slug, ...] = ()
    avoids: tuple[Slug, ...] = ()
    result_at: str = ""

    def fits(self, action: Action) -> bool:
        traits = action.all_traits
        clash = self.setup.files.keys() & action.setup.files.keys()
        return traits.issuperset(self.needs) and traits.isdisjoint(self.avoids) and not clash


class Catalogue(Record):
    """`known` links reports to entries that other catalogues hold. It is for people to read."""

    format: Literal["amv.fuzz-catalogue"]
    version: Literal["1", 1]
    patterns: tuple[Pattern, ...] = ()
    actions: tuple[Action, ...] = ()
    known: dict[str, tuple[str, ...]] = {}

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        require_distinct((entry.id.lower() for entry in self.patterns), "pattern")
        require_distinct((entry.id.lower() for entry in self.actions), "action")
        return self

    def pairs(self) -> Iterator[tuple[Pattern, Action]]:
        return ((p, a) for p in self.patterns for a in self.actions if p.fits(a))

    def phrasebook(self) -> dict[str, str]:
        """All that the scripted agents know: sentences and commands, of no case in particular."""
        steps = [step for p in self.patterns for step in (*p.before, *p.after)]
        steps += [step for action in self.actions for step in action.steps]
        return {step.say: step.do for step in steps if step.do}


def load_catalogue(own: Sequence[Path] = ()) -> tuple[Catalogue, list[str]]:
    """The built-in entries and the user's accepted ones, and the ids that are not yet accepted."""
    entries: dict[str, dict[str, Any]] = {"patterns": {}, "actions": {}}
    waiting = []
    for path in (*sorted(DATA.glob("*.catalogue.yaml")), *own):
        catalogue = parse(read_text(path), Catalogue, path)
        for kind, taken in entries.items():
            for entry in getattr(catalogue, kind):
                if not entry.accepted:
                    waiting.append(entry.id)
                elif taken.setdefault(entry.id.lower(), entry) is not entry:
                    raise InputError(
                        f'{path}: "{entry.id}" is among the {kind} already. Rename it.'
                    )
    patterns, actions = (tuple(taken.values()) for taken in entries.values())
    whole = Catalogue(format="amv.fuzz-catalogue", version=1, patterns=patterns, actions=actions)
    return whole, waiting


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def represent_text(self, text: str) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def yaml_text(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=100)
