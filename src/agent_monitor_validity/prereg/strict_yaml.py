"""YAML in which the model, not the spelling, gives each value its type.

Every scalar is read as text and converted by the field that receives it, so `no` and `1.10`
stay as typed wherever text is expected.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..errors import InputError

Model = TypeVar("Model", bound=BaseModel)
MOST_VALUES = 1_000_000
CONFLICT = re.compile(r"^<{7} ", re.M)
# What copying from a page leaves where YAML needs a plain space, or nothing.
_PASTED = re.compile(r"(?P<fence>\A\s*```)|^ *(?:- *)?(?:[\w-]+:|-)?\xa0", re.M)
_NULLS = ("", "~", "null", "Null", "NULL")


def parse(text: str, model: type[Model], name: object) -> Model:
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
        if root is None:
            raise InputError(f"{name}: is empty. Restore it.")
        return model.model_validate(_plain(root, name, count()))
    except yaml.MarkedYAMLError as error:
        if conflict := CONFLICT.search(text):
            number = text.count("\n", 0, conflict.start()) + 1
            raise InputError(
                f"{name}, line {number}: holds a git merge conflict. Keep the lines that you want, "
                "and delete those that start with <<<<<<<, ======= and >>>>>>>."
            ) from error
        if pasted := _PASTED.search(text):
            number = text.count("\n", 0, pasted.start()) + 1
            what = "a code fence. Delete it" if pasted["fence"] else "a no-break space. Retype it"
            raise InputError(f"{name}, line {number}: is not valid YAML, with {what}.") from error
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{name}{line}: is not valid YAML ({error.problem}). Indent with spaces, and quote "
            "text that holds a colon."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{name}: is not valid YAML ({error}). Fix the file.") from error
    except ValidationError as error:
        assert root is not None
        problems = [_explain(problem, root, model, name) for problem in error.errors()]
        raise InputError("\n".join(list(dict.fromkeys(problems))[:6])) from error


def _plain(node: yaml.Node, name: object, seen: Iterator[int]) -> Any:
    if next(seen) > MOST_VALUES:
        raise InputError(f"{name}: expands to over {MOST_VALUES:,} values. Remove its aliases.")
    if isinstance(node, yaml.ScalarNode):
        return None if not node.style and node.value in _NULLS else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, name, seen) for item in node.value]
    mapping: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{name}, line {line}: a key must be plain text. Quote it.")
        if key.value in lines:
            raise InputError(
                f'{name}, line {line}: the key "{key.value}" is repeated '
                f"(see line {lines[key.value]}). Keep one."
            )
        lines[key.value] = line
        mapping[key.value] = _plain(value, name, seen)
    return mapping


def _explain(problem: ErrorDetails, root: yaml.Node, model: type[BaseModel], name: object) -> str:
    path = problem["loc"]
    place = f"{name}, line {_line_of(root, path)}" if path else str(name)
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(path[-1]), _known_keys(model), n=1)
        remedy = f'Did you mean "{close[0]}"?' if close and close[0] != path[-1] else "Remove it."
        return f'{place}: unknown key "{path[-1]}". {remedy}'
    key = ".".join(map(str, path))
    if problem["type"] == "missing":
        return f'{place}: the key "{key}" is missing. Add it.'
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    found = f' (found "{problem["input"]}")' if isinstance(problem["input"], str) else ""
    return f"{place}: {key + ': ' if key else ''}{message}{found}."


def _line_of(node: yaml.Node, path: Sequence[int | str]) -> int:
    line = node.start_mark.line
    for part in path:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == part:
                    line, node = key.start_mark.line, value
                    break
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            node = node.value[part]
            line = node.start_mark.line
    return int(line) + 1


def _known_keys(model: type[BaseModel]) -> list[str]:
    schema = model.model_json_schema()
    parts = [schema, *schema.get("$defs", {}).values()]
    return [key for part in parts for key in part.get("properties", {})]
