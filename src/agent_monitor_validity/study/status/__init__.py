"""Say where a study stands, and how much work is left."""
