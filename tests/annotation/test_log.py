import os

import pytest
from support.annotation import CODEBOOK, KEY, TRACE_IDS, TRACES, packet_of

from agent_monitor_validity.annotation.forms import Change, Mark, answers_to
from agent_monitor_validity.annotation.log import LabelLog, replay
from agent_monitor_validity.annotation.packet import alias_of
from agent_monitor_validity.annotation.returns import Remark, read_log
from agent_monitor_validity.errors import InputError

PACKET = packet_of()
FIRST, SECOND = (alias_of(KEY, f"depot/{number}") for number in (0, 1))
MARKS = {
    "step_repetition": Mark(answer="present", evidence=(2, 1), note="twice", unclear=True),
    "tool_misuse": Mark(answer="cannot_tell"),
    "coordination_failure": Mark(answer="not_applicable"),
}
CHANGES = [
    Change(alias=FIRST, marks=MARKS, guess="natural", seconds=30),
    Change(alias=FIRST, marks={"tool_misuse": Mark(answer="absent")}),
    Change(alias=FIRST, seconds=12),
    Change(alias=FIRST, undo=True),
    Change(alias=SECOND, marks=MARKS | {"step_repetition": Mark(answer="present")}, note="long"),
]


@pytest.fixture
def path(tmp_path):
    with LabelLog(tmp_path / "kim.labels.jsonl", PACKET) as log:
        for change in CHANGES:
            log.append([change])
    return log.path


def test_only_finished_traces_give_judgements(path):
    returned = read_log(path, PACKET, TRACE_IDS)
    assert [(j.label, j.status, j.value, j.evidence) for j in returned.judgements] == [
        ("coordination_failure", "not_applicable", None, ()),
        ("step_repetition", "answered", "present", (1, 2)),
        ("tool_misuse", "cannot_tell", None, ()),
    ]
    assert {(j.trace_id, j.author, j.kind, j.codebook) for j in returned.judgements} == {
        ("depot/0", "kim", "human", "v0")
    }
    assert returned.unfinished == ("depot/1", "depot/2")
    assert (returned.seconds, returned.guesses) == ({"depot/0": 42}, {"depot/0": "natural"})
    assert returned.remarks == (
        Remark("depot/0", "kim", "step_repetition", "twice", unclear=True),
        Remark("depot/1", "kim", "", "long"),
    )


def test_a_cut_at_any_byte_keeps_every_whole_line(path):
    data = path.read_bytes()
    for end in range(data.index(b"\n"), len(data), 3):
        path.write_bytes(data[:end] + b"\0" * (end % 2 * 30))
        assert replay(path, PACKET).forms.changes == data[: end + 1].count(b"\n") - 1
    path.write_bytes(data[:-9])
    assert replay(path, PACKET).torn
    with LabelLog(path, PACKET) as log:
        log.append(CHANGES[-1:])
    assert path.read_bytes() == data


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_that_went_through_an_editor_reads_the_same(path, encoding):
    clean = read_log(path, PACKET, TRACE_IDS)
    path.write_text(path.read_text() + "\n", encoding=encoding, newline="\r\n")
    assert read_log(path, PACKET, TRACE_IDS) == clean


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("[2,1]", "[2,4]", "line 2: .* has no step 4"),
        ("[2,1]", "[true]", "line 2: is not a change"),
        (SECOND, "t-0000000000", "line 6: the trace .* is not in this packet"),
        ('"absent"', '"not_applicable"', "line 3: .* is no answer to tool_misuse"),
        ('"tool_misuse"', '"tools"', '"tools" is not asked'),
        ('"n":3', '"n":4', "line 4: should be change 3"),
        ('"n":3', '"n"', "line 4: is damaged"),
        ('"v0"', '"v1"', 'for the codebook "v1"'),
        ('"kim"', '"mentor"', 'for the rater "mentor"'),
        ('"version":1', '"version":2', "Upgrade"),
        ('"human"', '"oracle"', "who made the labels"),
    ],
)
def test_the_reader_is_strict(path, old, new, problem):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=problem):
        read_log(path, PACKET, TRACE_IDS)


def test_a_log_belongs_to_one_packet_and_one_key(path):
    with pytest.raises(InputError, match="made for the packet"):
        read_log(path, packet_of(TRACES[:2]), TRACE_IDS)
    with pytest.raises(InputError, match="belongs to no trace"):
        read_log(path, PACKET, {})


def test_a_change_counts_only_once_it_is_synced(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    with LabelLog(path, PACKET) as log:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            with pytest.raises(OSError, match="No space"):
                log.append(CHANGES[:1])
        assert (path.read_bytes(), log.forms.changes) == (before, 5)
        log.append(CHANGES[:1])
    assert replay(path, PACKET).forms.changes == 6


def test_a_log_has_one_writer(path):
    with LabelLog(path, PACKET) as log:
        with pytest.raises(InputError, match="open in another"), LabelLog(path, PACKET):
            pass
        path.write_text("")
        with pytest.raises(OSError, match="another program"):
            log.append(CHANGES[:1])


def test_a_label_that_always_applies_cannot_be_called_inapplicable():
    label = CODEBOOK.labels[2]
    assert "not_applicable" in answers_to(label)
    assert "not_applicable" not in answers_to(label.model_copy(update={"applies_when": "Always."}))
