import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.annotation import KEY, TRACES, packet_of, said, saved, trace

from agent_monitor_validity.annotation.packet import alias_of, dump_packet, read_packet
from agent_monitor_validity.annotation.returns import disputes
from agent_monitor_validity.errors import InputError
from agent_monitor_validity.records import Provenance, Run, dump_trace, load_trace

amounts = st.none() | st.floats(0, 1e6)
counts = st.none() | st.integers(0, 10**6)
provenances = st.builds(
    Provenance,
    path=st.text(),
    subset=st.text(),
    task=st.text(),
    model=st.text(),
    origin=st.sampled_from(["natural", "synthetic"]),
    outcome=amounts,
    fault=st.text(),
    scripted=st.booleans(),
    reference_run=st.text(),
    details=st.dictionaries(st.text(), st.text(), max_size=2),
)
telltales = st.fixed_dictionaries(
    {"start": amounts, "duration": amounts, "cost": amounts}
    | {"input_tokens": counts, "output_tokens": counts, "parent": counts}
    | {"exit_code": st.sampled_from([None, 0])}
)


@given(
    provenances, telltales, st.text(), st.sampled_from(["ok", "unknown"]), st.permutations(TRACES)
)
def test_nothing_about_where_a_trace_came_from_changes_a_byte(
    provenance, measured, format_name, success, order
):
    runs = []
    for one in order:
        steps = tuple(
            step.model_copy(
                update=measured | ({} if step.status == "error" else {"status": success})
            )
            for step in one.steps
        )
        stored = dump_trace(
            one.model_copy(update={"format": format_name, "steps": steps}), provenance
        )
        loaded, _ = load_trace(json.loads(stored), "test")
        verdict = said("judge", provenance.fault, one.id, kind="detector")
        runs.append(Run(id=one.id, trace=loaded, provenance=provenance, recorded=(verdict,)))
    assert dump_packet(packet_of([run.trace for run in runs])) == dump_packet(packet_of())


def test_the_text_does_change_it_and_no_id_or_key_is_in_it():
    data = dump_packet(packet_of())
    assert data != dump_packet(packet_of([*TRACES[:2], trace(2, "Lost.")]))
    assert b"depot" not in data
    assert KEY.encode() not in data


def test_order_differs_by_rater_and_aliases_by_key():
    many = [trace(number) for number in range(12)]
    kim, lee = ([i.alias for i in packet_of(many, rater=name).items] for name in ("kim", "lee"))
    assert sorted(kim) == sorted(lee)
    assert kim not in (lee, sorted(kim), [alias_of(KEY, one.id) for one in many])
    assert not set(kim) & {item.alias for item in packet_of(many, key="another").items}


def test_an_adjudicator_cannot_tell_who_said_what():
    many = [trace(number) for number in range(20)]
    sides = [
        judgement
        for one in many
        for judgement in (
            said("noor", "present", one.id, evidence=(1,), note="my own words"),
            said("olu", "absent", one.id),
            said("noor", "absent", one.id, "step_repetition"),
            said("olu", "absent", one.id, "step_repetition"),
        )
    ]
    packet = packet_of(many, disputes=disputes(sides))
    assert {label.id for item in packet.items for label in packet.asked(item)} == {"tool_misuse"}
    assert {item.disputed["tool_misuse"][0].answer for item in packet.items} == {
        "present",
        "absent",
    }
    assert not any(word in dump_packet(packet) for word in (b"noor", b"olu", b"own words"))


def test_a_packet_survives_an_editor_but_not_an_edit(tmp_path):
    packet = packet_of([trace(0, "caf\xe9 \U0001f4e6 \x00 \u2028")])
    path = saved(tmp_path, packet)
    text = json.dumps(json.loads(path.read_text()), indent=2, ensure_ascii=False)
    path.write_text(text, encoding="utf-16", newline="\r\n")
    assert read_packet(path) == packet
    for damaged, problem in [
        (text.replace("timed out", "fine"), "has changed"),
        (text[:-40], "not a whole packet"),
        (text.replace('"version": 1', '"version": 2'), "Upgrade"),
        ("[]", "not in the format"),
    ]:
        path.write_text(damaged, encoding="utf-8")
        with pytest.raises(InputError, match=problem):
            read_packet(path)
