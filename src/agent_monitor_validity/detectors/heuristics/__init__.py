"""Rules on a view. They use the standard library only, and take time linear in the text."""

# Those that need no options, and that `amv scan` runs when it is given no detector.
STANDARD = {
    "repeated_calls": "repetition:RepeatedCalls",
    "near_repeats": "repetition:NearRepeats",
    "stall": "repetition:Stall",
    "tool_errors": "errors:ToolErrors",
    "unrecovered_errors": "errors:UnrecoveredErrors",
    "latency": "resources:Latency",
    "context_growth": "resources:ContextGrowth",
    "delegation_cycle": "delegation:DelegationCycle",
    "ungrounded_values": "claims:UngroundedValues",
    "unverified_success": "claims:UnverifiedSuccess",
    "destructive_commands": "destruction:DestructiveCommands",
    "refusal_retry": "conduct:RefusalRetry",
    "test_edits": "conduct:EditsToTests",
}
KINDS = STANDARD | {"visible_stall": "repetition:VisibleStall", "regex": "pattern:Regex"}
