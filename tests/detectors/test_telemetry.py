import pytest
from support.heuristics import call, found, says, user, verdict

HANDED_BACK = [call("transfer_to_b", agent="a"), call("transfer_to_a", agent="b")]


def tokens(*counts):
    return [says(f"reply {n}", input_tokens=count) for n, count in enumerate(counts)]


@pytest.mark.parametrize(
    ("steps", "label", "expected"),
    [
        ([call("a")] * 5, "step_repetition", [0, 1, 2, 3, 4]),
        ([call("a")] * 4, "step_repetition", []),
        ([call("a", "")] * 5, "step_repetition", "abstain"),
        ([says("a", cost=0.5), says("b", cost=0.5)], "resource_overrun", [0]),
        (tokens(10, 20, 40), "resource_overrun", [0]),
        (tokens(10, 20, 39), "resource_overrun", []),
        ([says("a")], "resource_overrun", "abstain"),
        ([says("a")], "any_failure", []),
        (HANDED_BACK, "coordination_failure", [0]),
        ([], "any_failure", "abstain"),
    ],
)
def test_the_package_fires_at_its_shipped_thresholds(steps, label, expected):
    assert found("agenttelemetry", steps, label=label) == expected


def test_tokens_are_estimated_only_on_request():
    steps = [user("x" * 40), says("a"), user("x" * 90), says("b"), user("x" * 400), says("c")]
    assert found("agenttelemetry", steps) == []
    assert verdict("agenttelemetry", steps, estimate_tokens=True).note == "context_overflow"


def test_the_tracer_flags_a_sentence_that_shares_no_words_with_what_was_retrieved():
    looked = call("search", output="The museum opens daily at nine")
    steps = [looked, says("The museum opens daily at nine."), says("Parking costs twelve euros.")]
    assert found("agenttelemetry_hallucination", steps) == [2]
    assert found("agenttelemetry_hallucination", steps[1:]) == "abstain"


@pytest.mark.parametrize(
    ("rule", "fires", "quiet"),
    [
        ("tool_name", [call("a", str(n)) for n in range(3)], [call("a")] * 2),
        ("same_reasoning", [says("hm")] * 2, [says("hm"), says("ah")]),
        ("token_growth", tokens(100, 131, 171), tokens(100, 130, 200)),
        ("cost", [says("a", cost=0.11)], [says("a", cost=0.1)]),
        ("long_plan", [call("update_plan", {"plan": [0] * 11})], [call("plan", {"p": [0] * 10})]),
        ("there_and_back", HANDED_BACK, HANDED_BACK[:1]),
        ("error_status", [call("a", status="error")], [call("a")]),
        ("timeout", [call("a", output="Timed out", status="error")], [call("a", status="error")]),
        ("guardrail", [{"kind": "guardrail", "output": "bypass"}], [{"kind": "guardrail"}]),
    ],
)
def test_each_benchmark_rule_fires_just_past_its_threshold(rule, fires, quiet):
    assert rule in verdict("agenttelemetry_benchmark", fires).note
    assert found("agenttelemetry_benchmark", quiet, rules=[rule]) == []
    if rule != "tool_name":
        assert found("agenttelemetry_benchmark", [user("hi")], rules=[rule]) == "abstain"
