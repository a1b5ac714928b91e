"""Re-export `judge_task` under the path that every release's task.py imports."""

from ..inspect_eval.task import judge_task

__all__ = ["judge_task"]
