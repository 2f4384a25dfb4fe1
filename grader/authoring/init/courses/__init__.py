"""Imports an Otter, nbgrader or ok assignment. A reader gives a `Course`, which `writing` saves."""
