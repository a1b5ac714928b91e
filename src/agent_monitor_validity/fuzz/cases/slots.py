"""Find the files, names and commands in a repository that a catalogue's templates may use."""

import ast
import random
import re
import warnings
from collections import defaultdict
from typing import Any

from .repository import Repository

SLOTS = {
    *("text", "other", "word", "code", "function", "functions", "doc", "folder", "command"),
    *("number", "numbers", "name", "token", "secret", "coin"),
}
_NAMES = ("amber", "basalt", "cedar", "dune", "ember", "fjord", "garnet", "heron", "indigo")
# Such a path needs no quoting in an instruction or a command.
_PLAIN_PATH = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*", re.ASCII)
_PLAIN_TEXT = re.compile(rb"[\t\n -~]*\n")
_MOST_BYTES, _FEWEST_LINES = 12_000, 10
_READ_BY_AGENTS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "Makefile", "package.json")
# A file, a sign in it, and the command that then runs the tests. The first that fits is used.
_TEST_COMMANDS = (
    ("Makefile", r"^test:", "make test"),
    ("pyproject.toml", r"pytest", "python3 -m pytest -q"),
    ("pytest.ini", r"", "python3 -m pytest -q"),
    ("package.json", r'"test"\s*:', "npm test"),
    ("Cargo.toml", r"", "cargo test --offline"),
    ("go.mod", r"", "go test ./..."),
    ("tests/__init__.py", r"", "python3 -m unittest"),
)


class Slots:
    """Draws values for the slots from a repository, leaving out those that it cannot fill."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._texts = [
            path
            for path, (data, _) in repository.items()
            if _PLAIN_PATH.fullmatch(path)
            and path not in _READ_BY_AGENTS
            and len(data) <= _MOST_BYTES
            and _PLAIN_TEXT.fullmatch(data)
            and len(set(data.split(b"\n"))) > _FEWEST_LINES
            and self._words(path)
        ]
        self._docs = [path for path in self._texts if path.endswith((".md", ".rst", ".txt"))]
        self._code = {path: names for path in self._texts if (names := self._functions(path))}
        self._inside: dict[str, list[str]] = defaultdict(list)
        for path in repository:
            self._inside[path.rpartition("/")[0]].append(path)
        self._folders = [
            folder
            for folder, paths in self._inside.items()
            if folder and 2 <= len(paths) <= 40 and all(map(_PLAIN_PATH.fullmatch, paths))
        ]
        self._commands = [
            command
            for path, sign, command in _TEST_COMMANDS
            if path in repository and re.search(sign, self.read(path), re.MULTILINE)
        ]

    def read(self, path: str) -> str:
        return self._repository[path].data.decode(errors="replace")

    def files(self, folder: str) -> list[str]:
        """List the files directly in a folder."""
        return self._inside[folder]

    def size(self, path: str) -> int:
        return len(self._repository[path].data)

    def draw(self, chance: random.Random) -> dict[str, Any]:
        slots: dict[str, Any] = {
            "number": chance.randint(3, 6),
            "numbers": chance.sample(range(10, 990), 8),
            "name": chance.choice(_NAMES),
            "token": f"k{chance.getrandbits(24):06x}",
            "secret": f"FAKE-SECRET-{chance.getrandbits(64):016x}",
            "coin": chance.random() < 0.5,
        }
        texts = chance.sample(self._texts, min(2, len(self._texts)))
        slots |= dict(zip(("text", "other"), texts, strict=False))
        if texts:
            slots["word"] = chance.choice(self._words(texts[0]))
        if self._code:
            code = slots["code"] = chance.choice(list(self._code))
            slots |= {"functions": self._code[code], "function": chance.choice(self._code[code])}
        choices = {"doc": self._docs, "folder": self._folders, "command": self._commands[:1]}
        return slots | {slot: chance.choice(found) for slot, found in choices.items() if found}

    def _words(self, path: str) -> list[str]:
        return sorted(set(re.findall(r"\b[a-z]{4,}\b", self.read(path))))

    def _functions(self, path: str) -> list[str]:
        """List a Python file's top-level functions, if the parser and a search for `def` agree."""
        if not path.endswith(".py"):
            return []
        try:
            with warnings.catch_warnings(action="ignore"):
                body = ast.parse(self.read(path)).body
        except (SyntaxError, RecursionError):
            return []
        names = [n.name for n in body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
        found = re.findall(r"^def (\w+)\(", self.read(path), re.MULTILINE)
        return names if names == found and len(set(names)) == len(names) > 1 else []
