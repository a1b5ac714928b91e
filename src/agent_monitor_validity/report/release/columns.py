"""What each file and column of a release holds. The datasheet and Croissant both say this."""

_FILES = {
    "index.csv": "Every released trace: its place in the sample, and where its source keeps it.",
    "labels.csv": "Each rater's labels and the rulings, with the design. It goes into amv audit.",
    "reference.csv": "The one value for each trace and label that detectors are scored against.",
    "predictions.csv": "The detectors' answers on the finished runs that labels.csv labels.",
    "notes.csv": "Raters' notes and detectors' explanations, for traces whose terms are full.",
    "traces.jsonl": "The text of each trace whose terms are full, in the format amv.trace.",
    "release.json": "The codebook, the opening of the judge's prompt, and the interval method.",
    "task.py": "An Inspect task that scores a model as a judge.",
}
# Each column's type in schema.org's terms, and its meaning.
COLUMNS = {
    "trace_id": ("Text", "The source's name, a colon, and the source's own id."),
    "task": ("Text", "Traces of one task are alike, so resample them together."),
    "stratum": ("Text", "The sampling stratum."),
    "weight": ("Float", "1 / the probability of being sampled."),
    "core_weight": ("Float", "The weight in agreement among raters; 0 outside the core."),
    "length": ("Integer", "Steps in the trace."),
    "origin": ("Text", "natural or synthetic. Score the two apart."),
    "split": ("Text", "development or test. All traces of a task share one."),
    "source": ("Text", "The source's name."),
    "subset": ("Text", "The part of the source."),
    "model": ("Text", "The model that drove the agent, where the source says."),
    "format": ("Text", "The format that the trace was read from."),
    "words": ("Integer", "Words in the trace."),
    "terms": ("Text", "full, or pointer if the text is not released."),
    "licence": ("Text", "The source's licence, as the study recorded it."),
    "path": ("Text", "The source's file that holds the trace."),
    "url": ("Text", "That file's pinned address, if it has one."),
    "file_sha256": ("Text", "That file's SHA-256."),
    "digest": ("Text", "The trace's digest in the study's own index."),
    "label": ("Text", "A label of the codebook, or any_failure."),
    "rater": ("Text", "A pseudonym, or the name under which a source published the label."),
    "detector": ("Text", "The detector's name in the study."),
    "author": ("Text", "The rater or detector."),
    "value": ("Text", "present, absent or a category. Empty is no answer, and never absent."),
    "status": ("Text", "answered, or the reason for no answer."),
    "step": ("Integer", "The step that the row is about, from 0. Empty for the whole trace."),
    "evidence": ("Text", "The steps that were cited, with spaces between."),
    "score": ("Float", "The detector's score, if it gives one."),
    "adjudicated": ("Boolean", "True for a ruling, which overrides the first ratings."),
    "kind": ("Text", "The kind of author. Only human stands for people."),
    "edition": ("Text", "The codebook's edition. A derived label has all those that it rests on."),
    "formed_by": ("Text", "single, agreed, adjudicated, majority, or tie (a fixed coin toss)."),
    "note": ("Text", "Free text, scrubbed."),
    "stamp": ("Text", "simulated: this row comes from a rehearsal, and is no finding."),
}


def purpose(name: str) -> str:
    kind = name.removeprefix("labels-").removesuffix(".csv")
    return _FILES.get(name) or f"Reference values of the kind {kind}, laid out as labels.csv is."
