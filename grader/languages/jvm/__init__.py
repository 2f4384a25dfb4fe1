"""Finds a JVM and says how to start one, for the languages that run on it."""
