format: 1
title: Doubling
file: lab.py
reference: model.py
checks:
  - {id: doubles, marks: 6, examples: [double(3)]}
manual:
  - id: style
    marks: 2
    rubric:
      - {id: clear, title: Clear, marks: 0}
      - {id: names, title: Names say little, marks: -0.5}
  - {id: design, marks: 2}
late: {deadline: 2026-03-09 17:00, timezone: Europe/London, rate: 1 mark per day}
