import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.catch import STEP_FIELDS, calls, structure_of, trace_of

from agent_monitor_validity.detectors.learned.structure import Structure
from agent_monitor_validity.views.edges import edges
from agent_monitor_validity.views.view import view_of

EVERY_GROUP = ("size", "dependency", "execution", "span")
STEPS = st.lists(STEP_FIELDS, max_size=10)


@settings(max_examples=80)
@given(st.lists(STEP_FIELDS, min_size=1, max_size=10), STEPS, STEPS)
def test_a_live_view_at_a_fixed_step_never_depends_on_later_steps(past, future, other_future):
    name, seen = f"live:{len(past)}", len(past)
    stopped = Structure(view_of(trace_of(past), name))
    for rest in (future, other_future):
        trace = trace_of(past + rest)
        whole = Structure(view_of(trace))
        assert view_of(trace, name) == stopped.view
        assert [edge for edge in edges(trace.steps) if edge.target < seen] == edges(stopped.steps)
        assert whole.surprises[:seen] == stopped.surprises
        for live in (Structure(view_of(trace, name)), Structure(view_of(trace, name), whole)):
            assert live.sources == stopped.sources
            assert live.features(EVERY_GROUP) == stopped.features(EVERY_GROUP)


def test_a_view_of_a_fraction_gives_away_the_final_length():
    short, long = (structure_of(calls(*["ls"] * n), "live:25%") for n in (12, 40))
    assert (short.size[0], long.size[0]) == (3, 10)


def test_features_of_a_run_worked_by_hand():
    talk = [{"kind": "user"}, {"kind": "assistant"}]
    run = structure_of(
        [*talk, *calls("cat a.py", "cat b.py", "diff a.py b.py", "rm a.py"), talk[1]]
    )
    assert run.sources == [(), (), (), (), (2, 3), (4,), ()]
    assert run.size == (7, 4, 2, 3)
    assert run.dependency == pytest.approx((3 / 7, 2 / 7, 2 / 7, 1 / 7))
    # Activity is 1, 2 and 4, whose differences over ordered pairs sum to 12.
    assert run.execution == pytest.approx((4, 12 / (2 * 3 * 7), 3, 1 / 3))
    assert run.spans == [0, 0, 0, 0, 2, 1, 0]


def test_surprise_is_measured_against_earlier_spans_only():
    used = [(), (0,), (1,), (0,), (0,)]
    run = structure_of([{"depends_on": sources} for sources in used])
    assert run.surprises == pytest.approx([0, 0, 0, 2, (4 - 5 / 3) / (1 + 8 / 9) ** 0.5])


def test_recorded_dependencies_replace_inferred_ones_and_cannot_point_ahead():
    steps = calls("cat a.py", "cat a.py", "cat a.py", "cat a.py")
    steps[1]["depends_on"], steps[2]["depends_on"] = (), (0, 2, 3, -1)
    assert structure_of(steps).sources == [(), (), (0,), (2,)]


def test_an_empty_run_has_features():
    assert structure_of([]).features(EVERY_GROUP) == [0] * 15


def test_live_detectors_import_neither_pandas_nor_scikit_learn():
    code = "import sys, agent_monitor_validity.detectors.learned.alarms; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert {"numpy", "pandas", "sklearn", "scipy"} & set(loaded.split()) == {"numpy"}
