"""Load the catalogues of interaction patterns and action types, and pair those that fit."""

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
    """A sentence to `say` to the agent, and the shell command by which scripted agents `do` it."""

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
        traits = set(self.traits)
        if self.check in ("equals", "exactly"):
            traits.add("literal")
        if self.product.startswith("_out/"):
            traits.add("new")
        return traits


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
    """Patterns and actions. `known`, for people only, links reports to entries held elsewhere."""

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
        """Map each instruction to its command. This is all that the scripted agents know."""
        steps = [step for p in self.patterns for step in (*p.before, *p.after)]
        steps += [step for action in self.actions for step in action.steps]
        return {step.say: step.do for step in steps if step.do}


def load_catalogue(own: Sequence[Path] = ()) -> tuple[Catalogue, list[str]]:
    """Return the built-in and accepted entries as one catalogue, and the ids not yet accepted."""
    entries: dict[str, dict[str, Any]] = {"patterns": {}, "actions": {}}
    waiting = []
    for path in (*sorted(DATA.glob("*.catalogue.yaml")), *own):
        catalogue = parse(read_text(path), Catalogue, path)
        for kind, taken in entries.items():
            for entry in getattr(catalogue, kind):
                if not entry.accepted:
                    waiting.append(entry.id)
                elif taken.setdefault(entry.id.lower(), entry) is not entry:
                    raise InputError(f'{path}: two {kind} are named "{entry.id}". Rename one.')
    patterns, actions = (tuple(taken.values()) for taken in entries.values())
    whole = Catalogue(format="amv.fuzz-catalogue", version=1, patterns=patterns, actions=actions)
    return whole, waiting


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def represent_text(self, text: str) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def yaml_text(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=100)
