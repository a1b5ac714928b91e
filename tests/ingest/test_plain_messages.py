from hypothesis import given
from hypothesis import strategies as st

from agent_monitor_validity.ingest.builder import TraceBuilder
from agent_monitor_validity.ingest.messages import add_message, add_parts, parts_of

messages = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["tool", "user", "assistant", "system", "function", "critic"]),
        "content": st.sampled_from(["4 rooms", "Error: full", '{"error": "full"}']),
    },
    optional={
        "tool_call_id": st.sampled_from(["c1", "c2", "", None]),
        "name": st.sampled_from(["rooms", "other", "", None]),
        "is_error": st.booleans(),
    },
)


@given(st.lists(messages, min_size=1, max_size=3))
def test_plain_messages_give_the_steps_that_their_parts_would(said):
    quick, full = TraceBuilder(), TraceBuilder()
    for builder in (quick, full):
        builder.call("c1", "rooms", {})
    for message in said:
        assert add_message(quick, message) == add_parts(full, parts_of(message))
    assert quick.finish("t", "chat") == full.finish("t", "chat")
