"""Where a study keeps its models' replies: whole in private, and without their prose in git."""

from ...llm.client import Client
from ...llm.reply import Stored, load_stored
from ..folder import PRIVATE, Study

WHOLE = f"{PRIVATE}/replies"
PUBLISHED = "replies/replies.jsonl"


def open_client(
    study: Study,
    max_cost: float | None = None,
    replay: bool = False,
    concurrency: int = 4,
    give_up: bool = False,
) -> Client:
    """Return a client that uses the study's replies, those in git first."""
    lines = study.read(PUBLISHED).splitlines() if study.has(PUBLISHED) else []
    replies: list[Stored] = [
        load_stored(line, f"{PUBLISHED}, line {number}") for number, line in enumerate(lines, 1)
    ]
    published = {reply.request: reply for reply in replies}
    return Client(study.root / WHOLE, max_cost, replay, concurrency, give_up, published)


def published_text(client: Client) -> str:
    """Return the file of replies for git.

    Earlier replies stay, so that going back to an earlier plan cannot draw new ones.
    """
    replies = dict(client.published or {}) | client.used
    return "".join(replies[digest].line() for digest in sorted(replies))
