import json
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pytest
from support.annotation import TRACE_IDS, packet_of, saved, trace

from agent_monitor_validity.annotation.exchange import export_packet, import_labels, packet_id_in
from agent_monitor_validity.annotation.forms import Change, Mark
from agent_monitor_validity.annotation.log import LabelLog, log_path, replay
from agent_monitor_validity.annotation.returns import read_log
from agent_monitor_validity.errors import InputError
from agent_monitor_validity.records import Step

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
    assert [import_labels(path, out).traces for path in (there, there, here)] == [1, 0, 0]
    original, copy = (read_log(log_path(path), PACKET, TRACE_IDS) for path in (here, there))
    assert (copy, copy.kind) == (replace(original, changes=copy.changes), kind)
    with pytest.raises(InputError, match="exists"):
        export_packet(here, out)


def sheet(folder, *rows, columns="Evidence"):
    lines = [f"Trace ID;Label;Value;{columns};Packet", *(f"{row};{PACKET.id}" for row in rows)]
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
    assert import_labels(path, sheet(tmp_path, f"{ALIAS};step_repetition;;")).traces == 0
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

    assert import_labels(path, export(annotations=[skipped, done], predictions=[])).traces == 1
    assert marks_of(path) == {"tool_misuse": Mark(answer="present", evidence=(1, 3))}
    for first, problem in [
        ({"annotations": [done, done | {"completed_by": 5}]}, "second annotat"),
        ({"annotations": [done], "predictions": [7]}, "not blind"),
        ({"annotations": [done | {"lead_time": 1e308}]}, "cannot be the time"),
        ({"data": None}, "task 1: is not Label Studio's export"),
    ]:
        with pytest.raises(InputError, match=problem):
            import_labels(path, export(**first))


def on_the_page(path, **change):
    with LabelLog(log_path(path), PACKET) as log:
        log.append([Change(alias=ALIAS, **change)])


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
def test_an_older_export_lists_its_conflicts_and_reverts_nothing(amv, tmp_path, suffix):
    path, older = saved(tmp_path, PACKET), tmp_path / f"older{suffix}"
    on_the_page(path, marks=MARKS, note="first", guess="natural")
    export_packet(path, older)
    newer = {"step_repetition": Mark(answer="absent")}
    on_the_page(path, marks=newer, note="second", guess="synthetic")
    before = log_path(path).read_bytes()

    refusal = amv("annotate", path, "--import", older)
    assert (refusal.status, refusal.err.count(ALIAS)) == (2, 3)
    assert "step_repetition: the file has present, steps 1, 2" in refusal.err
    assert "origin guess: the file has natural; saved is synthetic" in refusal.err
    assert "saved one stands" in amv("annotate", path, "--import", older, "--keep", "saved").err
    assert log_path(path).read_bytes() == before
    assert amv("annotate", path, "--import", older, "--keep", "file").status == 0
    assert marks_of(path) == MARKS


def test_an_export_does_not_bring_back_what_was_undone(tmp_path):
    path = saved(tmp_path, PACKET)
    on_the_page(path, marks=MARKS)
    older, _ = export_packet(path, tmp_path / "older.csv")
    on_the_page(path, undo=True)
    with pytest.raises(InputError, match="saved is no answer"):
        import_labels(path, older)


def test_a_sheet_may_correct_what_it_was_exported_with_and_then_itself(tmp_path):
    path = saved(tmp_path, PACKET)
    on_the_page(path, marks={"tool_misuse": Mark(answer="cannot_tell", note="why")})
    out, _ = export_packet(path, tmp_path / "out.csv")
    exported = out.read_text()

    def correct(to):
        out.write_text(exported.replace("tool_misuse,cannot_tell,,why", f"tool_misuse,{to},"))
        import_labels(path, out)
        return marks_of(path)["tool_misuse"]

    assert correct("present,2") == Mark(answer="present", evidence=(2,), note="why")
    assert correct("absent,") == Mark(answer="absent", note="why")
    with pytest.raises(InputError, match="the file has present"):
        correct("present,2")


def test_a_sheet_and_the_page_conflict_only_where_they_differ(tmp_path):
    path = saved(tmp_path, PACKET)
    on_the_page(path, marks={"tool_misuse": Mark(answer="absent")})
    import_labels(path, sheet(tmp_path, f"{ALIAS};tool_misuse;no;sure", columns="Note"))
    rows = [f"{ALIAS};tool_misuse;yes;1", f"{ALIAS};step_repetition;no;"]
    with pytest.raises(InputError, match=r"row 2: .*tool_misuse: the file has present"):
        import_labels(path, sheet(tmp_path, *rows))
    import_labels(path, sheet(tmp_path, *rows), "saved")
    assert marks_of(path) == {
        "tool_misuse": Mark(answer="absent", note="sure"),
        "step_repetition": Mark(answer="absent"),
    }


def test_nothing_that_is_filled_in_is_dropped_in_silence(tmp_path):
    path = saved(tmp_path, PACKET)
    rows = [f"{ALIAS};step_repetition;yes;1-2;loops;;ask Lee", f"{ALIAS};tool_misuse;no;3;;yes;"]
    filled = sheet(tmp_path, *rows, columns="steps;Notes;codebook_unclear;To do")
    filled.write_bytes(filled.read_bytes() + b"\r\nTotal;;2;;;;;")
    column, total, steps = import_labels(path, filled).warnings
    assert 'the column "To do" is not read' in column and "row 4: names no trace" in total
    assert "row 3: tool_misuse is absent, so its steps are left out" in steps
    assert marks_of(path) == {
        "step_repetition": Mark(answer="present", evidence=(1, 2), note="loops"),
        "tool_misuse": Mark(answer="absent", unclear=True),
    }
    import_labels(path, sheet(tmp_path, f"{ALIAS};tool_misuse;;no", columns="codebook_unclear"))
    assert marks_of(path)["tool_misuse"] == Mark(answer="absent")


@pytest.mark.parametrize("minutes", ["1e308", "1e999", "-3", "soon"])
def test_impossible_minutes_are_refused(tmp_path, minutes):
    filled = sheet(tmp_path, f"{ALIAS};tool_misuse;no;{minutes}", columns="minutes")
    with pytest.raises(InputError, match=r"row 2: .*minutes"):
        import_labels(saved(tmp_path, PACKET), filled)


def answer_lists(sheet):
    lists = sheet.data_validations.dataValidation
    return [next(one.formula1 for one in lists if cell in one) for cell in ("C2", "C4")]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_sheet_survives_libreoffice(tmp_path):
    steps = tuple(Step(id=n, kind="assistant", output="Hm.") for n in range(13))
    packet = packet_of([trace(0).model_copy(update={"steps": steps})], rater="Zo\xeb")
    here, alias = saved(tmp_path, packet), packet.items[0].alias
    with LabelLog(log_path(here), packet) as log:
        log.append([Change(alias=alias, marks={"step_repetition": MARKS["step_repetition"]})])
    workbook, text = (export_packet(here, tmp_path / name)[0] for name in ("a.xlsx", "b.csv"))
    book = openpyxl.load_workbook(workbook)
    book.active["C3"], book.active["D3"] = "present", "9-11"
    book.save(workbook)
    typed = text.read_text("utf-8").replace("tool_misuse,,", "tool_misuse,present,9-11")
    text.write_text(typed, "utf-8")

    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    # As its dialogs offer: split at commas, semicolons and tabs, and use UTF-8.
    for source, how in [
        (workbook, ["--convert-to", "xlsx"]),
        (
            text,
            [
                "--infilter=CSV:44/59/9,34,76",
                "--convert-to",
                "csv:Text - txt - csv (StarCalc):44,34,76",
            ],
        ),
    ]:
        out = tmp_path / source.stem
        subprocess.run([*office, *how, "--outdir", out, source], check=True, capture_output=True)
        there = saved(out, packet)
        assert not import_labels(there, out / source.name).warnings
        assert replay(log_path(there), packet).forms.by_alias[alias].marks == {
            "step_repetition": MARKS["step_repetition"],
            "tool_misuse": Mark(answer="present", evidence=(9, 10, 11)),
        }
    resaved = openpyxl.load_workbook(tmp_path / "a" / "a.xlsx").active
    # Only a cell that is formatted as text keeps a typed 9-11 from becoming a date.
    assert {cell.number_format for cell in resaved["D"]} == {"@"}
    assert resaved.column_dimensions["B"].width > len("coordination_failure")
    assert answer_lists(resaved) == [
        '"present,absent,cannot_tell"',
        '"present,absent,cannot_tell,not_applicable"',
    ]
