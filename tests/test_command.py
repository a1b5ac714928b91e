import re
import subprocess
import sys

import typer
from support import ROOT

from agent_monitor_validity.cli.app import STAGES, app_for

PAGES = [
    ROOT / "README.md",
    ROOT / "CHARTER.md",
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("studies/*/*.md"),
]


def test_the_command_alone_gives_one_page_that_names_every_verb(amv, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    page, verbs = amv(), set(typer.main.get_command(app_for()).commands)
    assert (page.status, page.err, page.out) == (0, "", amv("--help").out)
    lines = page.out.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 80
    assert set(STAGES.split()) <= verbs <= set(re.findall(r"\w+", page.out))
    first = next(line.split()[0] for line in lines if line.startswith("  "))
    assert first == ("check" if "check" in verbs else "audit")


def modules_loaded_for(verb):
    check = f"import sys, {app_for.__module__} as app; app.app_for({verb!r}); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", check], text=True).split())


def test_help_imports_nothing_heavy():
    loaded = modules_loaded_for("--help")
    assert "agent_monitor_validity.cli.audit" in loaded
    assert not {"numpy", "pandas", "pydantic"} & loaded


def test_a_job_starts_without_the_other_verbs():
    loaded = modules_loaded_for("scan")
    assert "agent_monitor_validity.cli.scan" in loaded
    assert "agent_monitor_validity.cli.audit" not in loaded


def test_each_verb_has_the_same_flags_when_it_comes_alone():
    for verb, command in typer.main.get_command(app_for()).commands.items():
        alone = typer.main.get_command(app_for(verb)).commands[verb]
        assert (alone.help, [p.opts for p in alone.params]) == (
            command.help,
            [p.opts for p in command.params],
        )


def test_the_docs_name_only_verbs_and_flags_that_exist():
    root, checked = typer.main.get_command(app_for()), 0
    for page in PAGES:
        for line in re.findall(
            r"(?<![\w./-])amv ([a-z][^`\n|&#]*)", page.read_text(encoding="utf-8")
        ):
            command, words = root, line.split(" -- ")[0].split()
            while words and words[0] in getattr(command, "commands", {}):
                command = command.commands[words.pop(0)]
            flags = {name for p in command.params for name in (*p.opts, *p.secondary_opts)}
            assert command is not root, f"{page.name}: amv {line}"
            used = {word.split("=")[0] for word in words if word.startswith("--")}
            assert used <= flags | {"--help"}, f"{page.name}: amv {line}"
            checked += 1
    assert checked > 50


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
