"""Run an agent on a fuzz case, in a sandbox."""
