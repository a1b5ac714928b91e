"""What programs read about a release: Croissant 1.0, and the citation file."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from ...files import sha256
from .columns import COLUMNS, purpose
from .corpus import Corpus

_MEDIA = {".csv": "text/csv", ".jsonl": "application/jsonlines", ".json": "application/json"}
_CROISSANT_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format "
    "includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated "
    "replace samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}


def summary(corpus: Corpus) -> str:
    what = (
        f"{len(corpus.traces):,} sampled runs of AI agents, with labels of how they failed and the "
        f"answers of failure detectors. {corpus.licence} covers the study's own labels; each "
        "source's text and labels keep the licence that index.csv gives."
    )
    return f"{corpus.stamp} {what}".strip()


def authors(corpus: Corpus) -> Sequence[str]:
    return corpus.authors or [f"The authors of {corpus.title.replace(',', '')}"]


def citation(corpus: Corpus) -> dict[str, Any]:
    return {
        "cff-version": "1.2.0",
        "message": "Cite this corpus, and the sources that DATASHEET.md credits.",
        "type": "dataset",
        "title": corpus.title,
        "abstract": summary(corpus),
        "authors": [_person(name) for name in authors(corpus)],
        "license": corpus.licence,
        "date-released": corpus.published,
        **({"url": corpus.url} if corpus.url else {}),
        "identifiers": [
            {"type": "other", "value": digest, "description": f"The study's {stage} digest"}
            for stage, digest in corpus.digests.items()
        ],
    }


def _person(name: str) -> dict[str, str]:
    family, _, given = (part.strip() for part in name.partition(","))
    return {"family-names": family, "given-names": given} if family and given else {"name": name}


def _creator(name: str) -> dict[str, str]:
    person = _person(name)
    if "name" in person:
        return {"@type": "sc:Organization", "name": name}
    return {"@type": "sc:Person", "name": f"{person['given-names']} {person['family-names']}"}


def croissant(
    corpus: Corpus, files: Mapping[str, bytes], columns: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": corpus.title,
        "description": summary(corpus),
        "license": f"https://spdx.org/licenses/{corpus.licence}.html",
        **({"url": corpus.url} if corpus.url else {}),
        "creator": [_creator(name) for name in authors(corpus)],
        "datePublished": corpus.published,
        "version": "1.0.0",
        "citeAs": f"{'; '.join(authors(corpus))}. {corpus.title}.",
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": name,
                "name": name,
                "description": purpose(name),
                "contentUrl": name,
                "encodingFormat": _MEDIA[PurePosixPath(name).suffix],
                "sha256": sha256(data),
            }
            for name, data in files.items()
            if PurePosixPath(name).suffix in _MEDIA
        ],
        "recordSet": [_record_set(name, names) for name, names in columns.items()],
    }


def _record_set(file: str, columns: Sequence[str]) -> dict[str, Any]:
    name = PurePosixPath(file).stem
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{column}",
            "name": column,
            "description": COLUMNS[column][1],
            "dataType": f"sc:{COLUMNS[column][0]}",
            "source": {"fileObject": {"@id": file}, "extract": {"column": column}},
        }
        for column in columns
    ]
    about = {"@id": name, "name": name, "description": purpose(file)}
    return {"@type": "cr:RecordSet", **about, "field": fields}
