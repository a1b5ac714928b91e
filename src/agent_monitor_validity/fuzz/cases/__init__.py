"""Compose fuzz cases from catalogues and a repository."""
