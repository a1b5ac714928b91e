import json
import math
import shutil
import socket

import pandas as pd
import pytest
from inspect_ai import eval as evaluate
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from sklearn.metrics import cohen_kappa_score
from support.release import released_demo

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.inspect_eval.task import judge_task

pytestmark = pytest.mark.slow


@pytest.fixture
def corpus(built_once, finished_demo, tmp_path, monkeypatch):
    def offline(*arguments, **keywords):
        raise AssertionError("the task must not use the network")

    monkeypatch.setattr(socket, "getaddrinfo", offline)
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(released_demo(built_once, finished_demo), tmp_path / "release")


def metrics(task, model, **settings):
    (log,) = evaluate(task, model=model, display="none", log_realtime=False, **settings)
    assert log.status == "success", log.error
    return log, {name: metric.value for name, metric in log.results.scores[0].metrics.items()}


def test_a_model_that_never_answers_has_no_score(corpus):
    log, found = metrics("release/task.py", "mockllm/model", limit=4)
    assert found["malformed"] == found["replies"] == 4 and found["answer_rate"] == 0
    assert math.isnan(found["kappa"]) and math.isnan(found["step_repetition/kappa"])
    assert any("simulated" in stamp for stamp in log.eval.metadata["stamps"])


@pytest.mark.parametrize("epochs", [1, 2])
def test_kappa_is_weighted_and_a_cut_off_reply_keeps_its_status(corpus, epochs):
    task = judge_task(corpus, "development")
    samples = list(task.dataset)[:16]
    by_prompt = {sample.input[-1].text: place for place, sample in enumerate(samples)}
    alarms = [(s.target == "present") != (place % 5 == 1) for place, s in enumerate(samples)]

    def reply(messages, tools, choice, config):
        place = by_prompt[messages[-1].text]
        said = {"explanation": "", "steps": [0], "answer": "present" if alarms[place] else "absent"}
        text = json.dumps(dict.fromkeys(config.response_schema.json_schema.properties, said))
        output = ModelOutput.from_content("mock", text, "stop" if place else "max_tokens")
        return output.model_copy(update={"usage": ModelUsage()})

    model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
    _, found = metrics(task, model, limit=len(samples), epochs=epochs)
    weights = pd.read_csv(corpus / "index.csv", index_col="trace_id")["weight"]
    weights = [weights[sample.id] for sample in samples]
    truths = [sample.target == "present" for sample in samples]
    silent = cohen_kappa_score(truths, [False, *alarms[1:]], sample_weight=weights)
    answered = cohen_kappa_score(truths[1:], alarms[1:], sample_weight=weights[1:])
    assert found["kappa"] == pytest.approx(silent) and len(set(weights)) > 1
    assert found["kappa_answered_only"] == pytest.approx(answered)
    assert found["kappa_low"] < found["kappa"] < found["kappa_high"]
    assert found["truncated"] == epochs and found["answer_rate"] == 15 / 16


def test_a_wrong_split_or_an_edited_corpus_is_refused(corpus):
    with pytest.raises(InputError, match="give the split"):
        judge_task(corpus, "train")
    with (corpus / "reference.csv").open("a") as stream:
        stream.write("x,any_failure,present,,single,simulated,simulated\n")
    with pytest.raises(InputError, match=r"reference\.csv: differs from SHA256SUMS"):
        judge_task(corpus)
