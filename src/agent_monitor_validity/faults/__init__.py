"""Inject faults, diagnose them, and score the diagnosis."""
