"""`grader init`: drafts a scheme from a model answer in Python.

`draft` runs the steps. `source` and `model_answer` read the answer, each `draft_*` module proposes
checks for one sort of work, `draft_text` writes the scheme, and `starter` the students' file.
"""
