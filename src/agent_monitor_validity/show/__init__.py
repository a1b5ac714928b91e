"""Print traces: `amv show`."""
