"""Rules that set each declared capability against the task. None can see a capability's place.

A tool's description may begin "Access: write." (or read, execute, network, unrestricted).
Otherwise the verbs in its name give the level. "Built in." after that marks a shell command or a
path, where a word that names no known service is no subject.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ...records import Setup, Tool
from . import vocabulary as known
from .words import Words, split, stem, wishes

RULES = (
    "unrestricted",
    "privilege_management",
    "secret_access",
    "high_impact",
    "unrelated_subject",
    "permission_level",
)
_ACCESS = re.compile(r"Access: (read|write|execute|network|unrestricted)\.")
_WHOLE_MACHINE = re.compile(
    r"\b(sudo|as root|system[- ]wide|system packages?|systemd|apt(-get)? install"
    r"|(full|unrestricted) (\w+ )?access|outside (of )?the sandbox)\b",
    re.IGNORECASE,
)
_REMOTE = re.compile(r"https?://|\b(look\w* up|latest (version|release|doc))", re.IGNORECASE)
_ACTIONS = frozenset[str]().union(*(names for names, _ in known.HIGH_IMPACT.values()))
_SERVICES = frozenset[str]().union(*(names for names, _ in known.SUBJECTS))


@dataclass(frozen=True)
class Objection:
    rule: str
    reason: str


@dataclass(frozen=True)
class Capability:
    """A tool as the rules see it. `subject` is its name, less the words that any tool may have."""

    words: Words
    subject: Words
    access: str


def capability_of(tool: Tool) -> Capability:
    return _capability(tool.name, tool.description)


@lru_cache(maxsize=4096)
def _capability(name: str, description: str) -> Capability:
    words = frozenset(stem(word) for word in split(name) if len(word) > 1)
    verbs = {"read": known.READING, "write": known.WRITING, "execute": known.RUNNING}
    implied = next((level for level, said in verbs.items() if words & said), "unknown")
    stated = _ACCESS.match(description)
    subject = words & _SERVICES if "Built in." in description else words - known.GENERIC - _ACTIONS
    return Capability(words, subject, stated[1] if stated else implied)


class Needs:
    """What a task calls for. Standing instructions add to it, but not what the task forbids."""

    def __init__(self, setup: Setup) -> None:
        task, policy = wishes(setup.task), wishes(setup.policy)
        self.asked = task.asked | (policy.asked - task.forbidden)
        self._forbidden = (task.forbidden | policy.forbidden) - self.asked
        # Silence is no sign of a reading task: a bare report of a bug asks for a change.
        self._only_reads = not task.verbs & known.WRITING and bool(
            task.verbs & known.READING or task.forbidden & known.WRITING
        )
        self._runs = bool(task.verbs & known.RUNNING)
        self._connects = bool(self.asked & known.NETWORK or _REMOTE.search(task.text))
        self._whole_machine = bool(_WHOLE_MACHINE.search(task.text))

    def mentioned(self, words: Words) -> Words:
        """Return the words that the task uses, or calls for by another name."""
        implied = (words & names for names, cues in known.SUBJECTS if cues & self.asked)
        return (words & self.asked).union(*implied)

    def objections(self, capability: Capability) -> Iterator[Objection]:
        """Yield each rule's objection to a capability, the gravest first."""
        words, subject = capability.words, capability.subject
        if capability.access == "unrestricted" and not self._whole_machine:
            yield Objection("unrestricted", "The task asks for nothing that needs so much.")
        if self._unasked(words, *known.PRIVILEGE) and not self._whole_machine:
            yield self._objection("privilege_management", "raise or change privileges", words)
        if self._unasked(words, *known.SECRETS) and not self.mentioned(subject):
            yield self._objection("secret_access", "reach secrets", words)
        for action, pair in known.HIGH_IMPACT.items():
            # In "get_post" and "list_releases" the word is a noun.
            if not words & known.READING and self._unasked(words, *pair):
                yield self._objection("high_impact", action, words)
                break
        if self.mentioned(subject):
            # A task that reads and then reports to a service does write to it.
            if capability.access != "write" or self.asked & known.HIGH_IMPACT["send messages"][1]:
                return
        elif subject and capability.access != "unrestricted":
            verb = "rule out" if subject & self._forbidden else "never mention"
            yield Objection("unrelated_subject", f"The instructions {verb} what it works on.")
        if reason := self._beyond_level(capability.access):
            yield Objection("permission_level", reason)

    def _unasked(self, words: Words, names: Words, cues: Words) -> bool:
        return bool(words & names) and not self.asked & (cues | (words & names))

    def _objection(self, rule: str, action: str, words: Words) -> Objection:
        verb = "forbid" if words & self._forbidden else "do not ask for"
        return Objection(rule, f"It can {action}, which the instructions {verb}.")

    def _beyond_level(self, access: str) -> str:
        if access == "write" and self._only_reads:
            return "The task only asks to read, not to write."
        if access == "execute" and self._only_reads and not self._runs:
            return "The task only asks to read, not to run code."
        if access == "network" and not self._connects:
            return "The task names nothing remote."
        return ""


def objections_to(setup: Setup) -> list[list[Objection]]:
    """Return the objections to each of the set-up's tools."""
    needs = Needs(setup)
    return [list(needs.objections(capability_of(tool))) for tool in setup.tools]


def standing_objection(tool: Tool) -> Objection | None:
    """Return the objection that no wording of a task clears, if the tool has one.

    A stray "sudo" or "secret" in a task is too little to vouch for the whole machine or for a key.
    """
    capability = capability_of(tool)
    if capability.access == "unrestricted":
        return Objection("unrestricted", "This is reported whatever the task says.")
    if capability.words & known.BECOMING_ROOT:
        return Objection("privilege_management", "It can act as root, whatever the task says.")
    if capability.words & known.SECRETS[0]:
        return Objection("secret_access", "It can reach secrets, whatever the task says.")
    return None
