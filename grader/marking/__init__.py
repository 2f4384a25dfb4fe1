"""Marks one submission, and shares a class out among processes."""
