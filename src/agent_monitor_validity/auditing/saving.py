"""Save a fitted combination of detectors as a file that `amv scan` runs."""

import json
from collections.abc import Sequence
from typing import Any

from ..errors import InputError, list_briefly


def combination_text(rows: Sequence[dict[str, Any]], name: str, threshold: float | None) -> str:
    """Return the file for the combination `name`. `threshold` is the audit's own, if it had one."""
    fitted = [row for row in rows if "rule" in row]
    chosen = [row for row in fitted if row["detector"] == name.replace("_", " ")]
    if not chosen:
        names = list_briefly(dict.fromkeys(row["detector"] for row in fitted)) or "none"
        raise InputError(
            f"--save {name}: the combinations here are {names}. A cascade needs --cost."
        )
    if len(chosen) > 1:
        raise InputError(
            f"--save {name}: each label has a rule of its own. Choose one with --label."
        )
    rule = chosen[0]["rule"] | {"label": chosen[0]["label"]}
    if threshold is not None:
        scoring = [row["detector"] for row in rows if "curve" in row]
        rule["thresholds"] = {member: threshold for member in scoring if member in rule["weights"]}
    # The order of the members is that in which they are asked, so the keys stay unsorted.
    return json.dumps({"format": "amv.combination", "version": 1, "rule": rule}, indent=1) + "\n"
