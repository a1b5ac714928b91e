"""The scores above which the hook speaks, and the file that holds them."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from ...errors import InputError
from ...files import check_format, json_text, read_text
from ...records import Record
from .looks import MONITORS

FORMAT, ECOD = "amv.hook_thresholds", "ecod"


class Thresholds(Record):
    """A monitor that `above` leaves out is off. `ecod` is the stored model, if there is one."""

    above: dict[str, float]
    ecod: dict[str, Any] | None = None
    false_alarm_rate: float | None = None
    runs: int | None = None

    @classmethod
    def load(cls, path: Path | None) -> Self:
        if path is None:
            return cls(above={name: watcher.usual - 1 for name, watcher in MONITORS.items()})
        remedy = "Make it with `amv hook calibrate`."
        try:
            document = json.loads(read_text(path))
            check_format(document, FORMAT, 1, path)
            loaded = cls(**{k: v for k, v in document.items() if k not in ("format", "version")})
        except (json.JSONDecodeError, ValidationError):
            raise InputError(f"{path}: is not a file of thresholds. {remedy}") from None
        if unknown := loaded.above.keys() - MONITORS.keys() - ({ECOD} if loaded.ecod else set()):
            raise InputError(f'{path}: there is no monitor "{min(unknown)}". {remedy}')
        return loaded

    def text(self) -> str:
        return json_text({"format": FORMAT, "version": 1, **self.stored()})
