"""Field types that the sections of a manifest share."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from ..errors import list_briefly
from ..records import Origin, Record


def _inside_the_study(path: str) -> str:
    if path.startswith("/") or ".." in PurePosixPath(path).parts or ":" in path or "\\" in path:
        raise ValueError("must be a path inside the study, written with /")
    return path


def _person_name(name: str) -> str:
    """Return the name in one Unicode form. It names the person's files, so it must be one word."""
    name = unicodedata.normalize("NFC", name)
    is_word = all(c in "_.-" or unicodedata.category(c)[0] in "LMN" for c in name)
    if not (is_word and name[:1].isalnum()):
        raise ValueError("must be letters and digits, with - or _ or . in place of spaces")
    return name


PersonName = Annotated[str, AfterValidator(_person_name)]
Slug = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
LabelId = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Share = Annotated[float, Field(ge=0, le=1)]
StudyPath = Annotated[Text, AfterValidator(_inside_the_study)]


class Where(Record):
    """Choose traces by provenance, or for a board by the `quota` that they were drawn in.

    Each key that is given must match one of its values.
    """

    source: tuple[str, ...] = ()
    subset: tuple[str, ...] = ()
    model: tuple[str, ...] = ()
    origin: tuple[Origin, ...] = ()
    quota: tuple[str, ...] = ()


def require_distinct(names: Iterable[str], what: str) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"the {what} {list_briefly(repeated)} is listed twice. Keep one")


def require_known(names: Iterable[str], known: Iterable[str], what: str) -> None:
    known = list(known)
    if unknown := [name for name in names if name not in known]:
        raise ValueError(
            f"{what} {list_briefly(unknown)}, which is not among {list_briefly(known)}. Correct it"
        )
