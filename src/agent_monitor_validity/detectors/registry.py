"""Detectors by name. Only this package is searched, so no install can alter a frozen study."""

import importlib
import pkgutil
from pathlib import Path

from pydantic import ValidationError

from ..errors import InputError, list_briefly
from ..prereg.detectors import DetectorEntry
from .base import Detector


def known_kinds() -> dict[str, str]:
    """Each family is a folder here, whose KINDS gives a short name to `module:Class`."""
    families = [
        module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.ispkg
    ]
    return {
        kind: f"{family}.{target}"
        for family in families
        for kind, target in importlib.import_module(f"{__package__}.{family}").KINDS.items()
    }


def build(entry: DetectorEntry, place: object) -> Detector:
    kind = entry.use or entry.name
    kinds, options = known_kinds(), entry.options
    if ":" in kind:
        kind, options = "function", {"target": kind} | options
    if kind not in kinds:
        raise InputError(
            f'{place}, detector "{entry.name}": there is no kind "{kind}". Set "use" to one of '
            f"{list_briefly(kinds, 60)}."
        )
    module, _, name = kinds[kind].partition(":")
    model: type[Detector] = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    defaults = {"author": entry.name} if "author" in model.model_fields else {}
    try:
        return model.model_validate(defaults | options)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        known = [field.alias or key for key, field in model.model_fields.items()]
        raise InputError(
            f'{place}, detector "{entry.name}": option "{".".join(map(str, problem["loc"]))}": '
            f"{cause}. It takes {list_briefly(known, 20) or 'no options'}."
        ) from error
