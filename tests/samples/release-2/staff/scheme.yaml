format: 1
title: Prices
file: lab.py
reference: model.py
checks:
  - {id: totals, marks: 4, examples: ["total([2, 3])"], hint: Count every price.}
  - {id: dearest, marks: 4, suite: test_lab.py, partial: true}
  - {id: secret, marks: 2, examples: ["total([811, 977])"], hidden: true}
manual:
  - id: style
    title: Style
    marks: 2
    rubric:
      - {id: clear, title: Clear, marks: 0}
      - {id: names, title: Names say little, marks: -0.5}
  - {id: design, title: Design, marks: 3}
late: {deadline: 2026-03-09 17:00, timezone: Europe/London, rate: 1 mark per day}
