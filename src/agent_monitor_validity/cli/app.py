"""The command's verbs, gathered from the `app` of each module here."""

import importlib
import pkgutil
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from .. import __version__

# The help is one page, so a verb gets one short line here. Its own --help says more.
JOBS = {
    "Find out whether you can trust a monitor": {
        "check": "Label a few traces and get a verdict on a monitor",
        "audit": "Score a monitor's predictions against labels that you have",
        "agreement": "Measure how well raters agree with each other",
        "plan": "See how much a number of labels will tell you",
    },
    "Look into an agent's traces": {
        "show": "Print a trace, one line for each step",
        "scan": "Run detectors over traces, for `amv audit`",
        "diagnose": "Rank the faults that a run may have met",
    },
    "Guard or test an agent": {
        "precheck": "List the permissions that a task does not need",
        "hook": "Advise or block a coding agent as it runs",
        "lab": "Make agents fail on purpose",
    },
    "Run a preregistered study": {
        "demo": "Rehearse a whole study offline",
        "init": "Start a new study",
        "status": "Say which command is due, and whose it is",
        "annotate": "Label the traces in your packet",
    },
}
STAGES = (
    "fetch pool scrub sample packets collect gate freeze adjudicate lock detect confirmatory "
    "exploratory paper release"
)


class _OnePage(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write_usage("amv", "COMMAND [ARGS]...   (also COMMAND --help, and --version)")
        formatter.write_text(self.help)
        for job, verbs in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(f"{v:9}", verbs[v]) for v in verbs if v in self.commands])
        stages = STAGES.split()
        others = sorted(set(self.commands).difference(stages, *JOBS.values()))
        with formatter.indentation():
            formatter.write_text(f"Stages: {', '.join(stages)}")
            formatter.write_text(f"Also: {', '.join(others)}")


def app_for(verb: str = "") -> typer.Typer:
    """Return the command. A job with a module of its own comes alone, to start sooner."""
    app = typer.Typer(
        cls=_OnePage,
        callback=_options,
        invoke_without_command=True,
        help="Measure whether a failure detector for LLM agents agrees with careful people.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    modules = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    if verb in modules and any(verb in verbs for verbs in JOBS.values()):
        modules = [verb]
    for name in modules:
        if name not in ("app", "common"):
            app.add_typer(importlib.import_module(f"{__package__}.{name}").app)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    if not context.invoked_subcommand:
        print(context.get_help())
