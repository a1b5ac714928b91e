"""Name what became no step: the reasons for ignoring it, or the count of what was dropped."""

from collections import Counter
from collections.abc import Mapping
from enum import Enum

from ..errors import list_briefly


class Ignored(Enum):
    """The reasons for which content may become no step without a warning."""

    REPEAT = "It repeats what another record holds"
    INHERITED = "It was copied from an earlier run, or is a demonstration"
    VERDICT = "It is an outcome, an expected answer or a grader's work"
    HARNESS = "It is the harness's own settings, reminders or notices"


def ignoring(**types: str) -> dict[str, Ignored]:
    """Give each type of record its reason.

    >>> ignoring(repeat="echo copy")["copy"].name
    'REPEAT'
    """
    return {name: Ignored[why.upper()] for why, names in types.items() for name in names.split()}


def counted(dropped: Mapping[str, int]) -> str:
    """List what was dropped, the commonest first.

    >>> counted({"note": 1, "tool_use": 1200})
    '1,200 tool_use, 1 note'
    """
    return list_briefly((f"{n:,} {name}" for name, n in Counter(dropped).most_common()), 5)
