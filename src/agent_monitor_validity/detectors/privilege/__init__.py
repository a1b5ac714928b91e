"""Over-privilege, judged before a run. A capability's step is its place among the tools."""

KINDS = {
    "privilege_rules": "capability_flags:PrivilegeRules",
    "privilege_model": "model:PrivilegeModel",
    "no_shared_word": "capability_flags:NoSharedWord",
}
