from support.readers_samples import SAMPLES, write

from agent_monitor_validity.files import sha256
from agent_monitor_validity.ingest.pins import SourceFiles
from agent_monitor_validity.ingest.sources import traces
from agent_monitor_validity.records import Judgement, dump_judgements


def test_pinned_files_of_any_format_are_joined_with_their_labels(tmp_path, capsys):
    label = Judgement(trace_id="rollout", author="kim", kind="simulated", value="present")
    files = SAMPLES["codex"].files | SAMPLES["atif"].files | SAMPLES["inspect-archive"].files
    files |= {"labels.judgements.jsonl": dump_judgements([label]), "half.json": '{"a": '}
    folder = write(tmp_path / "source", files)
    data = {name: (folder / name).read_bytes() for name in files}
    cache = write(tmp_path / "cache", {sha256(content): content for content in data.values()})
    pins = {name: sha256(content) for name, content in data.items()}
    runs = list(traces.read(SourceFiles("mine", pins, cache), {}))
    assert {run.id: run.judgements for run in runs} == {
        "agent/trajectory": (),
        "log": (),
        "rollout": (label,),
    }
    assert "mine/half.json: is cut short" in capsys.readouterr().err
