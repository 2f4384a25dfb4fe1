"""Runs one check on one program. `kinds` has a module for each kind, which share the rest."""
