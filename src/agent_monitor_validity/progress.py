"""Show progress on standard error: a bar on a terminal, or a line every few seconds in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_LOG_SECONDS = 5


def progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and show how many are done."""
    from multiprocessing import parent_process

    # Bars from several processes would draw over each other.
    if sys.stderr.isatty() and parent_process() is None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import track

        yield from track(items, escape(what), total=total, console=Console(stderr=True))
        return
    done, shown = 0, time.monotonic()
    of_total = f"/{total:,}" if total else ""
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - shown > _LOG_SECONDS and done != total:
            print(f"{what}: {done:,}{of_total}", file=sys.stderr)
            shown = time.monotonic()
    print(f"{what}: {done:,}{of_total}", file=sys.stderr)
