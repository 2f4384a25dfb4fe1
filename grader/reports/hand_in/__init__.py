"""Shows what a student handed in, on their page and in review. None of it is trusted.

`files` lists a submission's files, and `documents` turns one into blocks for hand_in.html.
`notebook` and `pdf` read those formats. All of a student's markup goes through `markup`.
"""
