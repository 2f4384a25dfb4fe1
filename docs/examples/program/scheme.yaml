format: 1
title: Totals
file: totals.py
reference: model.py
checks:
  - id: output
    marks: 1
    stdin:
      - "3\n4\n9\n2\n"
      - "1\n-5\n"
samples:
  - {path: submissions/own_prompts.py, marks: 1}
  - {path: submissions/two_spaces.py, marks: 0}
