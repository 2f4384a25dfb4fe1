"""Runs one check on one build, and words its failure.

A kind of check has a spec in `scheme/checks.py`, and a folder here with its `plan` and its `kind`:
`calls` (`examples`, `compare`), `programs` (`stdin`, `runs`), `scripted` (`pytest`), `suites`,
`questions` (`tests`), `student_tests` and `style`. The first two share `cases`. `kinds` dispatches,
and `run` turns a verdict into a mark.
"""
