"""Reading the pool's traces back, and the views of them that boards ask for."""

import json
from collections.abc import Collection, Iterator

from ...records import Provenance, Trace, load_trace
from ...views.view import BESIDE_REFERENCE, View, view_of
from ..folder import Study
from ..stage_records import output, require
from .build_pool import TRACES


def pool_traces(
    study: Study, ids: Collection[str], needed_by: str
) -> Iterator[tuple[Trace, Provenance]]:
    """Those of `ids` that have text, in order of id."""
    for line in output(study, require(study, "pool", needed_by), TRACES).split(b"\n")[:-1]:
        document = json.loads(line)
        if document["trace"]["id"] in ids:
            yield load_trace(document, TRACES)


def pool_views(
    study: Study, wanted: Collection[tuple[str, str]], needed_by: str
) -> dict[tuple[str, str], View]:
    """A view for each (trace id, view name) whose trace has text."""
    traces, references = {}, {}
    for trace, provenance in pool_traces(study, {trace_id for trace_id, _ in wanted}, needed_by):
        traces[trace.id] = trace
        if (trace.id, BESIDE_REFERENCE) in wanted:
            references[trace.id] = f"{trace.id.partition(':')[0]}:{provenance.reference_run}"
    if others := set(references.values()) - traces.keys():
        traces |= {trace.id: trace for trace, _ in pool_traces(study, others, needed_by)}
    return {
        (trace_id, name): view_of(traces[trace_id], name, traces.get(references.get(trace_id, "")))
        for trace_id, name in wanted
        if trace_id in traces
    }
