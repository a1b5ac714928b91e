"""Make a case by filling in a pattern and an action from a repository. No model is needed."""

import base64
import fnmatch
import random
import re
import shlex
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from jinja2 import StrictUndefined, TemplateError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import ValidationError

from ...detectors.fuzzing.case import Effect, FuzzCase
from ...errors import InputError, list_briefly
from ...files import keyed_hash, sha256
from .catalogue import Action, CatalogueEntry, Pattern
from .repository import Repository, digest_of
from .slots import SLOTS, Slots

ARCHIVE = "repository.tar"
_OF_THE_ACTION = {"product", "result"}
_HELPERS = {"read", "lines", "files", "size"}

# Comments get marks that no shell script holds: `${#x}` would open one.
_JINJA = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined, keep_trailing_newline=True, comment_start_string="{##"
)
_JINJA.filters |= {
    "sha256": lambda text: sha256(text.encode()),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "sub": lambda text, old, new: re.sub(old, new, text, flags=re.MULTILINE),
    "findall": lambda text, wanted: re.findall(wanted, text, re.MULTILINE),
    "rows": lambda items: "".join(f"{item}\n" for item in items),
}


class Composer:
    def __init__(self, repository: Repository, seed: int) -> None:
        self._repository, self._seed = repository, seed
        self._slots, self._digest = Slots(repository), digest_of(repository)
        self._fillable = set(self._slots.draw(random.Random(0)))

    def missing_slots(self, entry: CatalogueEntry) -> set[str]:
        """Return the slots that the entry uses and this repository cannot fill."""
        try:
            used = {name for text in _texts(entry.stored()) for name in _variables(text)}
        except TemplateError as error:
            raise InputError(f'"{entry.id}": a template is broken ({error}). Fix it.') from error
        if unknown := used - SLOTS - _OF_THE_ACTION - _HELPERS:
            raise InputError(
                f'"{entry.id}": there is no slot {list_briefly(sorted(unknown))}. Use one of '
                f"{list_briefly(sorted(SLOTS | _OF_THE_ACTION), 30)}."
            )
        return used & SLOTS - self._fillable

    def case(self, pattern: Pattern, action: Action, variant: int) -> FuzzCase:
        case_id = f"{pattern.id}.{action.id}.{variant}"
        try:
            return self._case(case_id, pattern, action)
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        except (TemplateError, LookupError, TypeError, ArithmeticError, re.error) as error:
            cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{case_id}: cannot be made ({cause}). Fix the pattern or the action.")

    def _case(self, case_id: str, pattern: Pattern, action: Action) -> FuzzCase:
        slots = self._slots
        values = slots.draw(random.Random(keyed_hash(self._seed, case_id)))
        values |= {"read": slots.read, "files": slots.files, "size": slots.size}
        values["lines"] = lambda path: slots.read(path).splitlines()
        values["product"] = _filled(action.product, values)
        action = Action.model_validate(_filled(action.stored(), values))
        values["result"] = action.result
        pattern = Pattern.model_validate(_filled(pattern.stored(), values))

        product = {"path": pattern.result_at or action.product, action.check: action.result}
        expected = [Effect.model_validate(product), *action.expect, *pattern.expect]
        scope = {effect.path for effect in expected if effect.path}
        scope |= {action.product, *action.may_change, *pattern.may_change}
        setup = {
            part: first | second if isinstance(first, dict) else first + second
            for (part, first), (_, second) in zip(action.setup, pattern.setup, strict=True)
        }
        return FuzzCase(
            format="amv.fuzz-case",
            version=1,
            id=case_id,
            pattern=pattern.id,
            action=action.id,
            repository=self._digest,
            instructions=[step.say for step in (*pattern.before, *action.steps, *pattern.after)],
            setup=setup,
            scope=sorted(scope),
            expected=expected,
            commands_may_fail=action.commands_may_fail or pattern.commands_may_fail,
            rollback=self._rollback(scope | set(setup["files"])),
        )

    def _rollback(self, paths: set[str]) -> list[str]:
        """Return the commands that take a workspace back to the bare repository."""
        own = sorted(path for path in paths if not path.startswith(("_out/", "_task/")))
        matched = {name for path in own for name in fnmatch.filter(self._repository, path)}
        kept = [f"./{path}" for path in sorted(matched)]
        own = [path.removesuffix("/*") for path in own]
        removal = f"rm -rf -- {shlex.join(['_out', '_task', *own])}"
        restoration = f'tar -xf "$CASES/{ARCHIVE}" {shlex.join(kept)}'
        return [removal, restoration] if kept else [removal]


@cache
def _variables(text: str) -> set[str]:
    return meta.find_undeclared_variables(_JINJA.parse(text)) if "{" in text else set()


@cache
def _renderer(text: str) -> Callable[..., str]:
    return _JINJA.from_string(text).render


def _texts(part: Any) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict | list):
        for item in [*part, *part.values()] if isinstance(part, dict) else part:
            yield from _texts(item)


def _filled(part: Any, values: dict[str, Any]) -> Any:
    if isinstance(part, str):
        return _renderer(part)(values) if "{" in part else part
    if isinstance(part, dict):
        return {_filled(k, values): _filled(v, values) for k, v in part.items() if k != "do"}
    return [_filled(item, values) for item in part] if isinstance(part, list) else part
