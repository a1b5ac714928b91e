"""Start a study: a new one from the template, or the demo."""
