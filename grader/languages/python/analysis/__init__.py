"""Reads Python source without running it: scopes, dependencies and calls."""
