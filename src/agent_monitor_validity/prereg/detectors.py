"""The manifest's detectors."""

from typing import Self

from pydantic import JsonValue, TypeAdapter, model_validator

from ..records import Record
from .fields import LabelId, StudyPath, Text


class DetectorEntry(Record):
    """List one detector: `use` is its kind (default: its name), and `options` its parameters.

    A paper calls it by its `title`, and says what it is `about`.
    `labels` are those that its alarm answers, when they are not the detector's own. One that
    `repeats` another is that detector run afresh, with any `options` laid over the other's.
    """

    name: Text
    title: str = ""
    about: str = ""
    use: str = ""
    options: dict[str, JsonValue] = {}
    labels: tuple[LabelId, ...] = ()
    repeats: str = ""

    @model_validator(mode="after")
    def _files_are_inside(self) -> Self:
        for path in self.files:
            try:
                TypeAdapter(StudyPath).validate_python(path)
            except ValueError:
                raise ValueError(f'"{path}" must be a path inside the study, with /') from None
        return self

    @property
    def files(self) -> tuple[str, ...]:
        """Return the files that this detector reads, and that are frozen with it."""
        prompt = self.options.get("prompt")
        code = str(self.options.get("target") or self.use or self.name).rpartition(":")[0]
        named = (prompt, code if code.endswith(".py") else None)
        return tuple(path for path in named if path and isinstance(path, str))
