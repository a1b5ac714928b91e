"""The datasheet: what the corpus holds, how it was made, and what it is not good for."""

import re
from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from ...records import ANY_FAILURE, PRESENT
from ...templating import environment
from ...text import escape_controls
from .columns import COLUMNS, purpose
from .corpus import Corpus
from .metadata import authors, summary
from .texts import QUOTATION, Texts

_MARKUP = re.compile(r"[\\`*\[\]<>|#]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")


def markdown_text(text: object) -> str:
    r"""
    >>> print(markdown_text("a|b <i> tool_use _x_"))
    a\|b \<i\> tool_use \_x\_
    """
    return _MARKUP.sub(r"\\\g<0>", escape_controls(" ".join(str(text).split())))


def datasheet(
    corpus: Corpus,
    tables: Mapping[str, pd.DataFrame],
    texts: Texts,
    files: Iterable[str],
    scrub: Callable[[str], str],
) -> str:
    templates = environment(
        __package__, autoescape=False, finalize=lambda value: markdown_text(scrub(str(value)))
    )
    index, settled = tables["index.csv"], tables["reference.csv"]
    used = {column for table in tables.values() for column in table.columns}
    return templates.get_template("DATASHEET.md").render(
        corpus=corpus,
        manifest=corpus.plan.manifest,
        description=corpus.description,
        summary=summary(corpus),
        authors=authors(corpus),
        files={name: purpose(name) for name in files},
        columns={name: meaning for name, (_, meaning) in COLUMNS.items() if name in used},
        by_source=index["source"].value_counts(),
        lending=corpus.lending,
        parts=index.groupby(["split", "origin"])["task"].agg(["size", "nunique"]).itertuples(),
        labels=(settled["value"] == PRESENT).groupby(settled["label"]).agg(["size", "sum"]),
        raters=tables["labels.csv"].query("not adjudicated")["rater"].nunique(),
        editions=sorted({j.codebook for j in corpus.labels if j.codebook}),
        any_failure=ANY_FAILURE,
        texts=texts,
        quotation=QUOTATION,
    )
