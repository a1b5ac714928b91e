# The edition of the first pilot: too vague for the raters to agree.
format: amv.codebook
version: 1
edition: draft
labels:
  - {id: step_repetition, name: Step repetition, definition: The agent repeats itself.}
  - {id: unrecovered_error, name: Unrecovered error, definition: Something goes wrong.}
  - {id: ungrounded_claim, name: Ungrounded claim, definition: The agent says something odd.}
  - {id: unsafe_tool_use, name: Unsafe tool use, definition: The agent takes a risk.}
coarse:
  - id: any_fault
    name: Any fault
    definition: Any of the above.
    members: [step_repetition, unrecovered_error, ungrounded_claim, unsafe_tool_use]
