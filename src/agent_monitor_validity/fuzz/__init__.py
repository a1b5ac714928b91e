"""Fuzz coding agents, and have people confirm what the checks flag."""
