"""Score a new judge on a released corpus, as an Inspect task."""
