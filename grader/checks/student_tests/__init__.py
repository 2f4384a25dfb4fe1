"""`student_tests`: a student's own tests, run on the reference and then on wrong versions of it.

`files` finds the tests, `hunt` runs them on the versions, `feedback` says what came of it, and
`kind` gives the marks. Generated bugs come from `planning/bugs.py`.
"""
