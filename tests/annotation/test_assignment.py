import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.annotation import TRACES

from agent_monitor_validity.annotation.assignment import assign, words
from agent_monitor_validity.errors import InputError
from agent_monitor_validity.views.view import view_of

RATERS = ["kim", "lee", "noor"]


def holders(given_to, trace):
    return tuple(rater for rater, traces in given_to.items() if trace in traces)


@given(st.integers(0, 1000))
def test_a_study_is_shared_evenly_and_every_pair_meets(seed):
    chance = random.Random(seed)
    minutes = {f"t{n}": 1 + min(120, chance.lognormvariate(2.2, 0.9)) for n in range(250)}
    core = dict.fromkeys(list(minutes)[::2], 2)
    given_to = assign(minutes, RATERS, readings=core)

    assert all(len(holders(given_to, trace)) == core.get(trace, 1) for trace in minutes)
    loads = [sum(minutes[trace] for trace in traces) for traces in given_to.values()]
    assert max(loads) / min(loads) < 1.02
    pairs = Counter(holders(given_to, trace) for trace in core)
    assert len(pairs) == 3
    assert min(pairs.values()) > len(core) / 4
    assert assign(dict(reversed(minutes.items())), RATERS[::-1], readings=core) == given_to


def test_a_dropped_raters_traces_go_to_those_with_time_who_have_not_read_them():
    minutes = {"a": 10, "b": 10, "c": 10}
    given_to = assign(minutes, ["kim", "lee"], barred={"a": ["lee"]}, load={"kim": 60})
    assert given_to == {"kim": ["a"], "lee": ["b", "c"]}


def test_adjudication_needs_a_third_person():
    barred = {"a": ["kim", "lee"]}
    assert assign({"a": 5}, RATERS, barred=barred)["noor"] == ["a"]
    with pytest.raises(InputError, match="Add a rater"):
        assign({"a": 5}, RATERS[:2], barred=barred)


def test_a_text_that_comes_twice_is_counted_once():
    task, policy, call, results, answer = 3, 5, 2, 4, 6
    assert words(view_of(TRACES[0])) == task + policy + call + results + answer
