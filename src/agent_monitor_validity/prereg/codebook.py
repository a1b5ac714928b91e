"""The codebook: the one definition of each label, for raters and judges alike."""

from typing import Literal, Self

from pydantic import model_validator

from ..records import Record
from .fields import LabelId, Slug, Text, require_distinct, require_known


class Label(Record):
    """Define a class that is present or absent, unless it lists other `categories`.

    One that is not the agent's failure, such as a fault of the harness, has `failure: false`.
    """

    id: LabelId
    name: Text
    definition: Text
    rule: str = ""
    example: str = ""
    near_miss: str = ""
    applies_when: str = ""
    safety: bool = False
    failure: bool = True
    categories: tuple[str, ...] = ()
    crosswalk: dict[str, tuple[str, ...]] = {}


class CoarseLabel(Label):
    """Define a class of the coarser taxonomy: present when any of its members is."""

    members: tuple[LabelId, ...]


class Codebook(Record):
    format: Literal["amv.codebook"]
    version: Literal["1"]
    edition: Slug
    instructions: str = ""
    labels: tuple[Label, ...]
    coarse: tuple[CoarseLabel, ...] = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        members = [member for label in self.coarse for member in label.members]
        require_distinct(self.ids, "label")
        require_distinct((label.id for label in self.coarse), "coarse label")
        require_distinct(members, "member")
        require_known(members, self.ids, "the coarse taxonomy names")
        if self.coarse:
            require_known(self.ids, members, "the collapse map leaves out")
        return self

    @property
    def classes(self) -> tuple[str, ...]:
        """Return the labels that count towards "any failure"."""
        return tuple(label.id for label in self.labels if label.failure and not label.categories)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(label.id for label in self.labels)
