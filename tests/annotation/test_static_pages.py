import json

from hypothesis import given
from hypothesis import strategies as st
from support.annotation import CODEBOOK, packet_of, said, trace

from agent_monitor_validity.annotation.disagreements import disagreement_page
from agent_monitor_validity.annotation.layout import readable
from agent_monitor_validity.annotation.printable import codebook_page, reading_copy
from agent_monitor_validity.annotation.returns import Remark
from agent_monitor_validity.views.view import view_of

MARKUP = "<script>alert(1)</script>"


def test_the_disagreement_page_shows_both_sides_under_aliases():
    judgements = [
        said("kim", "present", evidence=(3,), note=MARKUP, kind="simulated"),
        said("lee", None, status="cannot_tell", evidence=(1,)),
        said("noor", "absent", adjudicated=True),
        *(said(name, "absent", "depot/1") for name in ("kim", "lee")),
        said("kim", "absent", "depot/2"),
    ]
    page = disagreement_page(
        judgements,
        {"depot/0": view_of(trace(0, MARKUP))},
        CODEBOOK,
        title="Pilot 1",
        names={"depot/0": "t-a", "depot/1": "t-b"},
        remarks=[Remark("depot/1", "lee", "step_repetition", "Is twice enough?", unclear=True)],
    )
    for text in ("1 of 2", "cited by kim", "cited by lee", "cannot tell", "Is twice enough?"):
        assert text in page
    assert "simulated raters, not people" in page
    assert not any(text in page for text in ("<script", "depot", "noor"))


def test_the_disagreement_page_needs_no_trace_text():
    judgements = [said("kim", "present", evidence=(3,)), said("lee", "absent")]
    page = disagreement_page(judgements, {}, CODEBOOK, title="Raters", names={"depot/0": MARKUP})
    assert "1 of 1" in page and "<h3>&lt;script&gt;" in page
    assert "The traces in full" not in page


def test_the_codebook_and_the_reading_copy_hold_every_definition():
    copy = reading_copy(packet_of([trace(0, MARKUP)]))
    for page in (codebook_page(CODEBOOK), copy):
        assert all(x.definition in page and x.near_miss in page for x in CODEBOOK.labels)
    assert "&lt;script&gt;" in copy


words = st.text(st.characters(categories=["L", "N", "P"]), max_size=60)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | words,
    lambda inner: st.lists(inner) | st.dictionaries(words, inner),
    max_leaves=20,
)


@given(values)
def test_laying_json_out_changes_no_value(value):
    document = {"padding": "p" * 90, "value": value}
    assert json.loads(readable(json.dumps(document))) == document


def test_text_that_only_looks_like_json_is_left_alone():
    for text in ("[" * 5000, "{'a': 1} " * 20):
        assert readable(text) == text
