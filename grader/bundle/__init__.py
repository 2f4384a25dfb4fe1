"""An assignment away from the staff's folder: on a student's machine, in CI, or on Gradescope.

Making a bundle: `public_code` and `pruning` cut the staff's code down to what a check needs,
`selection` takes the checks that pass `secrecy` and `trial`, and `writing` adds a copy of grader
(`runner`, `launcher`).
`runs/check_one` uses one. `gradescope` makes the zip in which `autograder` runs.
"""
