"""Reading papers back, and building small ones."""

import io
import re
import unicodedata

from pypdf import PdfReader

from agent_monitor_validity.report.paper.build import build


def squeezed(text):
    """Without what typesetting changes: spaces, hyphens and ligatures."""
    return re.sub(r"[\s\xad-]", "", unicodedata.normalize("NFKC", text))


class Pages(list):
    def say(self, text):
        return squeezed(text) in "".join(self)


def pages(pdf):
    data = pdf if isinstance(pdf, bytes) else pdf.read_bytes()
    return Pages(squeezed(page.extract_text()) for page in PdfReader(io.BytesIO(data)).pages)


def only(summary, text, assets=None, **sections):
    """A paper that holds nothing but `text`."""
    own = {f"{name}.typ": source for name, source in sections.items()}
    return build(summary, {"outline.typ": text, **own}, assets or {})
