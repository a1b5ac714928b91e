"""Check a study's digests, and recompute it."""
