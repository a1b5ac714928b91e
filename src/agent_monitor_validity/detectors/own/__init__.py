"""A user's own detector: a Python function, or a table of what it predicted."""

KINDS = {
    "combination": "combination:Combination",
    "function": "function:Function",
    "table": "table:Predictions",
}
