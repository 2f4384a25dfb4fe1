"""An assignment away from the staff's folder: on a student's machine, in CI, or on Gradescope.

`writing` makes a bundle. `selection` chooses its checks from what the reference is seen to do,
cuts their code down (`public_code`, `suite_files`) and tries it (`trial`). `proof` then searches
all that is handed out for `answers` and hidden cases.
`commands/check_one` uses one. `gradescope` makes the zip in which `autograder` runs.
"""
