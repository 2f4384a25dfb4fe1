"""Keeps automatic marks, so that only what has changed is marked again."""
