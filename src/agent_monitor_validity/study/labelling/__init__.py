"""Hand out packets, collect labels, evaluate the gates, and lock."""
