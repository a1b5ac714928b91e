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


def internal_names(pdf, plan):
    """The ids that a reader would meet: any word with an underscore, a plan's id, or a file."""
    text = "\n".join(page.extract_text() for page in PdfReader(pdf).pages)
    words = set(re.findall(r"\w+(?:[-./]\w+)*", unicodedata.normalize("NFKC", text)))
    manifest = plan.manifest
    named = (*manifest.sources, *manifest.detectors, *manifest.boards, *manifest.sampling.quotas)
    # A model's or a benchmark's own name may serve as its id.
    slugs = {e.name for e in named if re.fullmatch(r"[a-z]+(-[a-z]+)+", e.name)}
    slugs -= {entry.title for entry in named}
    return sorted(w for w in words if w in slugs or re.search(r"_|\.(yaml|json|csv|md)$", w))
