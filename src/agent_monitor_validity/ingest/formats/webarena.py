"""WebArena's `render_<task>.html`. Its page text is unescaped, so it is cut up and never parsed.

Of the task's header only the intent is read: the rest holds the reference answers.
"""

import re
from collections.abc import Iterator

from ..builder import TraceBuilder
from ..inputs import Input
from ..problems import ReadProblems
from ..sidecars import text_beside

FORMAT = "webarena"
_PAGE = "<h2>New Page</h2>"
_FIELD = re.compile(r"^(intent|task_id): (.*)$", re.MULTILINE)
_VERB = re.compile(r"\s*(\w*)")


def recognises(start: str) -> bool:
    return start.lstrip().startswith("<") and ("state_obv" in start or "intent_template" in start)


def read(text: str, item: Input, problems: ReadProblems) -> Iterator[TraceBuilder]:
    header, *pages = text.split(_PAGE)
    fields = dict(_FIELD.findall(header.replace("<pre>", "\n")))
    builder = TraceBuilder()
    builder.task = fields.get("intent", "")
    for number, page in enumerate(pages):
        seen = f"URL: {_inside(page, '>URL: ', '</a>')}\n{_block(page, 'state_obv')}"
        # A page is the result of the action before it.
        if number and builder.awaiting(None) is not None:
            builder.result(None, seen, builder.steps[-1].get("status", "unknown"))
        else:
            builder.say("other", seen, name="page")
        predicted = page.rpartition("predict_action")[2] if "predict_action" in page else ""
        # With the Playwright action set, the block holds only the code.
        code = "" if "<pre>" in predicted else _inside(predicted, ">", "</div>").strip()
        if code:
            builder.call(None, "playwright", code)
        elif action := _block(predicted, "parsed_action"):
            builder.say("assistant", _block(predicted, "raw_parsed_prediction"))
            verb = _VERB.match(action)
            unparsed = "<ActionTypes.NONE" in _block(predicted, "action_object")[:60]
            fault = {"status": "error"} if unparsed else {}
            builder.call(None, "none" if unparsed or not verb else verb[1], action, **fault)
        else:
            problems.bad(f"page {number + 1} has no action")
    task = fields.get("task_id", "")
    builder.record(_passed(item, task), task=task)
    yield builder


def _inside(text: str, start: str, end: str) -> str:
    return text.partition(start)[2].partition(end)[0]


def _block(page: str, css_class: str) -> str:
    start = re.search(rf"class=['\"]{css_class}['\"][^>]{{0,200}}><pre>", page)
    return re.split(r"</pre></?div>", page[start.end() :], maxsplit=1)[0] if start else ""


def _passed(item: Input, task: str) -> bool | None:
    log = text_beside(item, "merged_log.txt") or ""
    verdicts = re.findall(rf"\[Result\] \((PASS|FAIL)\) \S*?\b{re.escape(task)}\.json", log)
    return verdicts[-1] == "PASS" if task and verdicts else None
