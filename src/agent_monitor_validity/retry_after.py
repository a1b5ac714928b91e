"""Read how long a server asks us to wait."""

import math
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return seconds, from a number of milliseconds, a number of seconds or a date."""
    for name, to_seconds in (
        ("retry-after-ms", lambda value: float(value) / 1000),
        ("retry-after", float),
        ("retry-after", lambda value: parsedate_to_datetime(value).timestamp() - time.time()),
    ):
        try:
            if math.isfinite(seconds := to_seconds(headers[name])):
                return max(0.0, float(seconds))
        except (KeyError, ValueError):
            continue
    return None
