"""Run agents, and inject faults while they run."""
