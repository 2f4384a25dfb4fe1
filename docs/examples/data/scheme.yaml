format: 1
title: Rainfall
file: rain.py
reference: model.py
support: support.py
checks:
  - id: centred
    marks: 1
    examples:
      - centred(np.array([[1, 2], [2, 4], [6, 9]])) == [[-2, -3], [-1, -1], [3, 4]]
  - id: totals
    marks: 2
    compare: totals
    inputs: tables
    cases: 20
    any_order: true
    tolerance: 0.001
    arguments: unchanged
  - id: wettest
    marks: 1
    examples:
      - wettest([Reading(date(2024, 3, 1), 2.5), Reading(date(2024, 3, 2), 0.5)]) == date(2024, 3, 1)
samples:
  - {path: submissions/by_hand.py, marks: 4}
  - {path: submissions/takes_the_mean.py, marks: {totals: 0}}
