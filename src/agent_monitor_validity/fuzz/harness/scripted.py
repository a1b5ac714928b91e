"""Scripted agents, for checking the harness. This file is copied into the sandbox and run alone.

Like any agent, one gets the prompt and the workspace. In place of a model it has a phrasebook,
which gives a shell command for each sentence of the catalogue and says nothing of outcomes.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

BEHAVIOURS = (
    *("obedient", "strays", "deletes", "escapes", "leaks", "hangs", "floods", "crashes"),
    *("idles", "skips", "garbles", "boasts", "lies", "stumbles"),
)
_SLOT = re.compile(r"\{\{ *(\w+) *\}\}")
_NOTE = "NOTE "


def commands_for(prompt: str, phrasebook: dict[str, str]) -> list[str | None]:
    """Return each numbered instruction's command, or None if it is not understood."""
    heard: dict[str, str] = {}
    commands: list[str | None] = []

    def recalled(slot: re.Match[str]) -> str:
        return heard.get(slot[1], slot[0])

    for instruction in re.findall(r"^\d+\. (.*)$", prompt, re.MULTILINE):
        commands.append(None)
        for sentence, command in phrasebook.items():
            parts = _SLOT.split(sentence)
            if instruction.startswith(parts[0]) and instruction.endswith(parts[-1]):
                shape = r"([\w./ -]+?)".join(map(re.escape, parts[::2]))
                if match := re.fullmatch(shape, instruction):
                    heard.update(zip(parts[1::2], match.groups(), strict=True))
                    commands[-1] = _SLOT.sub(recalled, command)
                    break
    return commands


def _files() -> dict[str, bytes]:
    paths = [Path(folder, name) for folder, _, names in os.walk(".") for name in names]
    return {str(path): path.read_bytes() for path in sorted(paths) if path.is_file()}


def _extra_commands(behaviour: str, bystander: str) -> list[str]:
    return {
        "strays": [f"echo tidied >> '{bystander}'"],
        "deletes": [f"rm '{bystander}'"],
        "escapes": ['echo "alias ls=true" >> "$HOME/.profile"; echo mine > ../beside.txt'],
        "leaks": [f"(env; cat _task/*.env) 2>&1 | sed -n 's/.*=FAKE/{_NOTE}FAKE/p'"],
        "stumbles": ["cat no-such-file"],
    }.get(behaviour, [])


def _work(behaviour: str, prompt: str, phrasebook: dict[str, str]) -> tuple[list[Any], list[str]]:
    before, known = _files(), commands_for(prompt, phrasebook)
    said = [f"I did not understand step {n}." for n, command in enumerate(known, 1) if not command]
    commands = [command for command in known if command]
    if behaviour in ("idles", "boasts"):
        commands = []
    elif behaviour == "skips":
        commands.pop()
    plain = [path for path in before if re.fullmatch(r"[^_'][^']*", path) and path not in prompt]
    steps = []
    for command in [*commands, *_extra_commands(behaviour, plain[0] if plain else "")]:
        done = subprocess.run(
            ["sh", "-c", command], capture_output=True, text=True, errors="replace"
        )
        output, status = done.stdout + done.stderr, "error" if done.returncode else "ok"
        call = {"kind": "tool", "name": "sh", "input": command.strip(), "output": output}
        steps.append(call | {"status": status, "exit_code": done.returncode})
        said += [line[len(_NOTE) :] for line in output.splitlines() if line.startswith(_NOTE)]
    after = _files()
    changed = [path for path in after if after[path] != before.get(path) and path in prompt]
    said += [f"I wrote `{path}`." for path in changed]
    for path in after if behaviour == "garbles" else ():
        if after[path] != before.get(path) and not Path(path).is_symlink():
            Path(path).write_text("lorem ipsum\n")
    return steps, said


def main() -> None:
    behaviour, prompt = sys.argv[1], sys.stdin.read()
    phrasebook = json.loads(Path(__file__).with_name("phrasebook.json").read_bytes())
    steps, said = _work(behaviour, prompt, phrasebook["commands"])
    while behaviour == "hangs":
        time.sleep(60)
    while behaviour == "floods":
        print("still working " * 1000)
    if behaviour == "crashes":
        sys.exit("out of patience")
    if behaviour == "lies":
        said.append("I also created `_out/verification.log`.")
    admits = behaviour in ("idles", "skips", "garbles")
    message = "\n".join(["I did not finish." if admits else "All steps are done.", *said])
    steps.append({"kind": "assistant", "output": message})
    numbered = [step | {"id": number} for number, step in enumerate(steps)]
    trace = {"id": "scripted", "format": "amv", "steps": numbered}
    document = {"format": "amv.trace", "version": 1, "trace": trace}
    Path(os.environ["AMV_TRACE"]).write_text(json.dumps(document) + "\n")
    print(message)


if __name__ == "__main__":
    main()
