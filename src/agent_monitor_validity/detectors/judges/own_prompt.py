"""Put a trace into the user's own prompt, and change no other word of it."""

import re

from ...errors import InputError, list_briefly

NO_PLACEHOLDER = "none"
_PLACEHOLDER = re.compile(r"\$?\{\{? ?[A-Za-z_][\w.]* ?\}\}?")
_FOR_A_TRACE = ("transcript", "trace", "trajectory")


def placeholder_in(prompt: str, named: str) -> str:
    """Return the text that the trace replaces, or "" if the trace is to follow the prompt."""
    if named == NO_PLACEHOLDER:
        return ""
    if named:
        if named not in prompt:
            raise InputError(f'its prompt does not hold the placeholder "{named}". Correct one.')
        return named
    found = list(dict.fromkeys(_PLACEHOLDER.findall(prompt)))
    if len(found) > 1 or any(each.strip("${ }").lower() not in _FOR_A_TRACE for each in found):
        raise InputError(
            f"its prompt holds {list_briefly(found)}, and it is unclear where the trace goes. Set "
            f'"placeholder" to that text, in quotes, or to {NO_PLACEHOLDER} to send the trace '
            "after the prompt. Nothing else is filled in."
        )
    return found[0] if found else ""
