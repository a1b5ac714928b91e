"""Part a log that holds several sessions, as joined files do."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from .builder import TraceBuilder
from .problems import ReadProblems


class Session(Protocol):
    builder: TraceBuilder

    def ends_before(self, record: dict[str, Any], /) -> bool: ...

    def add(self, record: dict[str, Any], /) -> None: ...

    def finish(self) -> TraceBuilder:
        return self.builder


def split_sessions(
    records: Iterable[Any], new_session: Callable[[ReadProblems], Session], problems: ReadProblems
) -> Iterator[TraceBuilder]:
    """Yield a trace for each session. A misshapen record is counted, and the rest go on."""
    session = new_session(problems)
    for record in records:
        with problems:
            if session.ends_before(record):
                yield session.finish()
                session = new_session(problems)
            session.builder.take(record, session.add, problems)
    yield session.finish()
