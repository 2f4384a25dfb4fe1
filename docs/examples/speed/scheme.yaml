format: 1
title: Repeats
file: repeats.py
reference: model.py
support: support.py
checks:
  - id: right
    marks: 1
    examples: ["has_repeat([1, 2, 1])", "has_repeat([1, 2])"]
  - id: fast
    marks: 1
    compare: has_repeat
    inputs: long_lists
    limits: {seconds: 10x}
samples:
  - {path: submissions/sorts.py, marks: 2}
  - {path: submissions/quadratic.py, marks: {right: 1, fast: 0}}
