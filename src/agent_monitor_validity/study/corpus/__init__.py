"""Fetch the pinned sources, and build and scrub the pool."""
