"""Join a study's own bibliography to the built-in one."""

import re
from collections.abc import Collection
from pathlib import Path

FILE = "references.bib"
_BUILT_IN = Path(__file__).parent / "templates" / FILE
_KEY = re.compile(rb"@\w+\s*[{(]\s*([^\s,]+)\s*,")


def merged(own: bytes) -> bytes:
    """Return the study's entries, then each built-in one whose key the study has not taken."""
    taken = set(_KEY.findall(own))
    entries = re.split(rb"(?m)^(?=@)", _BUILT_IN.read_text(encoding="utf-8").encode())
    kept = b"".join(entry for entry in entries if not taken.intersection(_KEY.findall(entry)))
    return own + b"\n" + kept if own else kept


def is_cited(works: bytes, sections: Collection[bytes]) -> bool:
    # An @ within a string is someone's text, and no citation.
    markup = re.sub(rb'"(?:[^"\\\n]|\\.)*"', b"", b"\n".join(sections))
    return not set(_KEY.findall(works)).isdisjoint(re.findall(rb"[@<](\w+(?:[.:-]\w+)*)", markup))


def ending(works: bytes, sections: Collection[bytes]) -> bytes:
    """Return the list of references, if a study's own outline cites works and lists none."""
    is_listed = any(re.search(rb"#bibliography\(|#references\b", text) for text in sections)
    return b"\n#references()\n" if is_cited(works, sections) and not is_listed else b""
