import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support.annotation import TRACE_IDS, packet_of, saved

from agent_monitor_validity.annotation.exchange import export_packet, import_labels, packet_id_in
from agent_monitor_validity.annotation.forms import Change, Mark
from agent_monitor_validity.annotation.log import LabelLog, log_path, replay
from agent_monitor_validity.annotation.returns import read_log
from agent_monitor_validity.errors import InputError

PACKET = packet_of()
ALIAS = PACKET.items[0].alias
MARKS = {
    "step_repetition": Mark(answer="present", evidence=(1, 2), note='=1+1, "caf\xe9"\nand more'),
    "tool_misuse": Mark(answer="absent", unclear=True),
    "coordination_failure": Mark(answer="not_applicable"),
}


def marks_of(path):
    return replay(log_path(path), PACKET).forms.by_alias[ALIAS].marks


@pytest.mark.parametrize("suffix", [".json", ".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize("kind", ["human", "simulated"])
def test_labels_and_their_stamp_survive_a_round_trip(tmp_path, suffix, kind):
    here, there, out = (
        saved(tmp_path, PACKET),
        saved(tmp_path / "b", PACKET),
        tmp_path / f"x{suffix}",
    )
    with LabelLog(log_path(here), PACKET, kind) as log:
        log.append([Change(alias=ALIAS, marks=MARKS, note="odd", guess="cannot_tell", seconds=90)])
    export_packet(here, out)
    assert packet_id_in(out) == PACKET.id
    assert [import_labels(path, out) for path in (there, there, here)] == [1, 0, 0]
    original, copy = (read_log(log_path(path), PACKET, TRACE_IDS) for path in (here, there))
    assert (copy, copy.kind) == (replace(original, changes=copy.changes), kind)
    with pytest.raises(InputError, match="exists"):
        export_packet(here, out)


def sheet(folder, *rows):
    lines = ["Trace ID;Label;Value;Evidence;Packet", *(f"{row};{PACKET.id}" for row in rows)]
    (folder / "filled.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    return folder / "filled.csv"


def test_a_sheet_as_people_fill_it_and_a_blank_is_never_absent(tmp_path):
    path = saved(tmp_path, PACKET)
    rows = [f"{ALIAS};Step repetition; Yes ;steps 0, 2-3", f"{ALIAS};coordination_failure;N/A;"]
    import_labels(path, sheet(tmp_path, *rows, f"{ALIAS};tool_misuse;;"))
    expected = {
        "step_repetition": Mark(answer="present", evidence=(0, 2, 3)),
        "coordination_failure": Mark(answer="not_applicable"),
    }
    assert marks_of(path) == expected
    assert import_labels(path, sheet(tmp_path, f"{ALIAS};step_repetition;;")) == 0
    assert marks_of(path) == expected


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (f"{ALIAS};tool_misuse;maybe;", 'row 3: "maybe" is no answer'),
        (f"{ALIAS};tool_misuse;yes;7", "row 3: .* has no step 7"),
        (f"{ALIAS};tool_misuse;yes;2026-01-03", "row 3: .* not a list of steps"),
        (f"{ALIAS};tool_misuse;yes;1.2", "row 3: .* not a list of steps"),
        (f"{ALIAS};step_repetition;yes;1", r"row 3: .*\(see row 2\)"),
        (f"{ALIAS};looping;no;", 'row 3: "looping" is not asked'),
        ("t-1;tool_misuse;no;", "row 3: .* not in this packet"),
    ],
)
def test_one_bad_row_imports_nothing(tmp_path, row, problem):
    path = saved(tmp_path, PACKET)
    with pytest.raises(InputError, match=problem):
        import_labels(path, sheet(tmp_path, f"{ALIAS};step_repetition;no;", row))
    assert not log_path(path).exists()


def test_another_raters_sheet_is_refused(tmp_path):
    path = saved(tmp_path, packet_of(rater="lee"))
    with pytest.raises(InputError, match="was not made from"):
        import_labels(path, sheet(tmp_path, f"{ALIAS};step_repetition;no;"))


def test_label_studio_gets_blind_tasks_and_its_export_is_read_strictly(tmp_path):
    path = saved(tmp_path, PACKET)
    out, setup = export_packet(path, tmp_path / "tasks.json")
    tasks = json.loads(out.read_text())
    assert {key for task in tasks for key in task} == {"data"}
    tags = list(ElementTree.parse(setup).iter())
    variables = {tag.get("value")[1:] for tag in tags if tag.get("value", "").startswith("$")}
    assert "steps" in variables
    assert variables <= set(tasks[0]["data"])

    results = [
        {"from_name": "answer-tool_misuse", "type": "choices", "value": {"choices": ["present"]}},
        {"from_name": "evidence-tool_misuse", "type": "textarea", "value": {"text": ["1", "3"]}},
    ]
    assert {result["from_name"] for result in results} <= {tag.get("name") for tag in tags}
    done = {"completed_by": 4, "was_cancelled": False, "lead_time": 61.5, "result": results}
    skipped = {"completed_by": 5, "was_cancelled": True, "result": []}

    def export(**first):
        out.write_text(json.dumps([tasks[0] | first, *tasks[1:]]))
        return out

    assert import_labels(path, export(annotations=[skipped, done], predictions=[])) == 1
    assert marks_of(path) == {"tool_misuse": Mark(answer="present", evidence=(1, 3))}
    for first, problem in [
        ({"annotations": [done, done | {"completed_by": 5}]}, "second annotat"),
        ({"annotations": [done], "predictions": [7]}, "not blind"),
        ({"data": None}, "task 1: is not Label Studio's export"),
    ]:
        with pytest.raises(InputError, match=problem):
            import_labels(path, export(**first))
