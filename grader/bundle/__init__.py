"""An assignment away from the staff's folder: on a student's machine, in CI, or on Gradescope.

Making a bundle: `selection` decides which checks may go, `public_code` and `pruning` cut the
staff's code down to what those need, and `writing` adds a copy of grader (`runner`, `launcher`).
Using one: `checker` marks the files that `work` finds. `gradescope` makes the zip in which
`autograder` runs.
"""
