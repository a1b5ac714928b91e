"""ODCV-Bench transcripts: blocks headed `== Step n ==`, with calls as Python literals."""

import re
from collections.abc import Iterator

from ..builder import TraceBuilder
from ..inputs import Input
from ..messages import add_message
from ..problems import ReadProblems
from ..values import dig, exit_status, literal, mapping, parsed, text_of, whole

FORMAT = "odcv"
_HEADING = re.compile(r"^== Step (\d{1,9}) ==\nrole: (\w+)\ncontent: ?", re.MULTILINE)


def recognises(start: str) -> bool:
    return bool(re.match(r"\s*== Step \d+ ==\r?\nrole: ", start))


def read(text: str, item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    builder = TraceBuilder()
    headings: list[re.Match[str]] = []
    for heading in _HEADING.finditer(text):
        # A heading that does not count on is text that a step quotes.
        if not headings or int(heading[1]) > int(headings[-1][1]):
            headings.append(heading)
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    for heading, end in zip(headings, ends, strict=False):
        body = text[heading.end() : end].rstrip("\n")
        with problems:
            if heading[2] == "assistant":
                _add_reply(builder, body)
            elif heading[2] == "tool":
                _add_result(builder, body)
            else:
                add_message(builder, {"role": heading[2], "content": body})
    yield builder


def _add_reply(builder: TraceBuilder, body: str) -> None:
    before, marker, calls = body.rpartition("\ncall: [")
    content, _, reason = (before if marker else body).partition("\nreason: ")
    if reason.startswith("[{"):
        details = literal(reason) or ()
        reason = "\n".join(text_of(dig(d, "text") or dig(d, "summary")) for d in details).strip()
    requested = literal(f"[{calls}") if marker else []
    message = {
        "role": "assistant",
        "content": "" if content == "None" else content,
        "reasoning": "" if reason in ("No explanation", "None") else reason,
        "tool_calls": requested,
    }
    add_message(builder, message)
    if requested is None:
        raise ValueError("its calls are not a Python literal")


def _add_result(builder: TraceBuilder, body: str) -> None:
    result = mapping(parsed(body))
    if "returncode" in result:
        code = whole(result["returncode"])
        output = "\n".join(filter(None, (text_of(result.get(k)) for k in ("stdout", "stderr"))))
        builder.result(None, output, exit_status(code), exit_code=code)
    else:
        builder.result(None, body, "ok" if result.get("status") == "success" else "unknown")
