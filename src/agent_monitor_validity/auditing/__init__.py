"""Score a user's own tables: `amv audit`, `agreement` and `plan`."""
