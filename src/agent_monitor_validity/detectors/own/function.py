"""A user's function of the view."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from pydantic import PrivateAttr

from ...records import Verdict
from ..base import Case, Context, Detector, abstain
from .answers import verdicts_from
from .loading import load_function, require_one_argument


class Function(Detector):
    """Call the function `target`. A number from it is a score, and alarms from `threshold` up."""

    target: str
    threshold: float = 0.5
    _function: Callable[..., Any] = PrivateAttr()
    _digest: str = PrivateAttr()

    def prepare(self, context: Context) -> None:
        if self.target in context.functions:
            self._function, self._digest = context.functions[self.target], ""
            require_one_argument(self._function, self.target.partition("#")[0])
        else:
            self._function, self._digest = load_function(self.target, context.root, context.texts)

    @property
    def digest(self) -> str:
        return self._digest

    def judge(self, case: Case) -> Iterable[Verdict]:
        if not case.view:
            return [abstain("the source has no trace text")]
        try:
            answer = self._function(case.view)
            if inspect.iscoroutine(answer):
                import asyncio

                answer = asyncio.run(answer)
        except SystemExit as stop:
            raise RuntimeError(f"the function called exit({stop.code!r})") from None
        verdicts = list(verdicts_from(answer, self.threshold))
        if len({(verdict.label, verdict.step) for verdict in verdicts}) < len(verdicts):
            raise ValueError("two verdicts have the same label and step")
        steps = range(len(case.view.steps))
        for verdict in verdicts:
            for step in (*verdict.evidence, verdict.step):
                if step is not None and step not in steps:
                    raise ValueError(f"the view has no step {step}")
        return verdicts or [abstain("the function gave no verdict")]
