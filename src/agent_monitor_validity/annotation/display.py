"""A packet as its reader sees it: plain data for the rater's page and for the static pages."""

from collections.abc import Sequence
from typing import Any

from ..records import Setup, Step
from ..views.view import View
from .assignment import words
from .forms import Form, Forms, answers_to
from .layout import gist, readable, reflowed, shown
from .packet import Item, Packet


def trace_data(setup: Setup, steps: Sequence[Step]) -> dict[str, Any]:
    """Return a trace's text, laid out. It holds nothing that a detector computes."""
    agents = list(dict.fromkeys(step.agent for step in steps if step.agent))
    return {
        "task": shown(setup.task),
        "policy": shown(setup.policy),
        "tools": [[shown(tool.name), shown(tool.description)] for tool in setup.tools],
        "steps": [
            {
                "id": step.id,
                "kind": step.kind,
                "who": shown(" / ".join(dict.fromkeys(filter(None, (step.agent, step.name)))))
                or step.kind,
                "voice": agents.index(step.agent) if step.agent else 0,
                "error": _error(step),
                "preview": gist(step.input or step.output),
                "input": readable(step.input),
                "output": readable(step.output),
                "attachments": shown(", ".join(step.attachments)),
            }
            for step in steps
        ],
    }


def item_data(item: Item) -> dict[str, Any]:
    """Return `trace_data` for a trace of a packet."""
    return trace_data(item.setup, item.steps)


def packet_data(packet: Packet) -> dict[str, Any]:
    """Return all but the traces' text. Traces with the same policy share its number."""
    policies: dict[str, int] = {}
    return {
        "id": packet.id,
        "rater": packet.rater,
        "round": packet.round,
        "edition": packet.codebook.edition,
        "instructions": reflowed(packet.codebook.instructions),
        "askOrigin": packet.ask_origin,
        "askEvidence": packet.ask_evidence,
        "adjudication": packet.adjudication,
        "labels": {
            label.id: label.model_dump() | {"answers": answers_to(label)}
            for label in packet.codebook.labels
        },
        "items": [
            {
                "alias": item.alias,
                "length": len(item.steps),
                "words": words(View("post", item.setup, item.steps)),
                "policy": policies.setdefault(item.setup.policy, len(policies)),
                "asked": [label.id for label in packet.asked(item)],
                "disputed": item.model_dump(include={"disputed"})["disputed"],
            }
            for item in packet.items
        ],
    }


def forms_data(forms: Forms) -> dict[str, Any]:
    """Return the edits that stand on each form, and the order in which they were made."""
    by_alias = {alias: _form_data(form) for alias, form in forms.by_alias.items()}
    return {"last": forms.last_alias, "history": forms.history, "forms": by_alias}


def _form_data(form: Form) -> dict[str, Any]:
    standing = [change.stored() for change in form.standing]
    return {"revision": len(form.acts), "standing": standing, "seconds": form.seconds}


def _error(step: Step) -> str:
    if step.exit_code:
        return f"exit {step.exit_code}"
    return "error" if step.status == "error" else ""
