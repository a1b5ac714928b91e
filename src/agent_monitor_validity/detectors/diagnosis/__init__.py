"""Detectors that say which runtime fault struck a run, and at which step."""

KINDS = {"diagnosis_rules": "rules:DiagnosisRules", "diagnosis_judge": "judge:DiagnosisJudge"}
