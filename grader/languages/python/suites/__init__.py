"""Python's `TestRunner`: a course's pytest, unittest and doctest suites.

`discovery` surveys the reference, to choose a runner and gather the files that the tests reach for.
`judging` runs a suite on a student's work. Both use `running`, which talks to `worker/suites` in
the messages of `protocol`. `files`, `parts` and `pruning` take hidden tests out of shared files.
"""
