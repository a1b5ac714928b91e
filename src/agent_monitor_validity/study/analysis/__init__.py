"""Run the detectors, and score them."""
