"""What the languages that are built and run by the machine's own tools have in common.

`build` is their build, which hands each suite to its runner: `command_suites` for a command that
writes JUnit XML, or Python's for tests in Python. `commands` and `plain_files` are the two
languages that a scheme makes of any other file.
"""
