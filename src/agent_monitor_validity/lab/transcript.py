"""Turn a run into a plain conversation, like those of public corpora: no times, tokens or spans."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..records import Setup, Step, Tool, Trace
from .episode import Episode, Span


def transcript(episode: Episode, trace_id: str) -> Trace:
    children = defaultdict(list)
    for span in episode.spans:
        children[span.parent.id if span.parent else ""].append(span)
    root, app = episode.spans[0], episode.app
    steps = [{"kind": "user", "output": root.input}, *_steps(root, children)]
    tools = [Tool(name=tool.name, description=tool.description) for tool in app.tool.values()]
    tools += [Tool(name=f"check_{rule.name}", description=rule.text) for rule in app.rules]
    return Trace(
        id=trace_id,
        format="scripted",
        setup=Setup(task=root.input, policy=app.policy, tools=tuple(tools)),
        steps=tuple(Step(id=position, **fields) for position, fields in enumerate(steps)),
    )


def _steps(parent: Span, children: dict[str, list[Span]]) -> Iterator[dict[str, Any]]:
    for span in children[parent.id]:
        said = {"kind": "assistant", "agent": span.agent}
        if span.kind == "chat":
            if not span.reply.error:
                yield said | {"output": span.reply.text}
        elif span.kind == "agent" and not span.reply.error:
            yield said | {"output": f"@{span.name} {span.input}"}
            yield from _steps(span, children)
        else:
            prefix = {"tool": "", "guardrail": "check_", "agent": "ask_"}[span.kind]
            yield {
                "kind": "tool",
                "agent": span.agent,
                "name": prefix + span.name,
                "input": span.input,
                "output": span.reply.text,
                "status": "error" if span.reply.error else "ok",
            }
