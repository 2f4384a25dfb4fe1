format: 1
title: Statistics
file: stats.py
reference: model/stats.py
hand_in: [stats.py, test_stats.py]
checks:
  - id: code
    marks: 4
    examples:
      - mean([1, 2, 4])
      - median([3, 1, 2])
      - median([5, 9, 1, 7, 2, 4])
  - id: tests
    marks: 4
    student_tests: test_stats.py
    coverage: {marks: 1}
    bugs:
      - bugs/rounds_down.py
      - bugs/unsorted.py
      - {file: bugs/upper_middle.py, hint: "What if the list has an even length?"}
  - id: style
    marks: 2
    style: ruff
    settings: ruff.toml
    cost: 0.25
    cap: 0.5
  - id: empty
    marks: 1
    extra: true
    examples: ["mean([]) raises ValueError"]
samples:
  - {path: sample, marks: 9.17}
