format: 1
title: Grades
file: grades.py
reference: grades.py
checks:
  - {id: letter, marks: 8, examples: [letter(70), letter(69), letter(49)]}
manual:
  - id: style
    title: Readable code
    marks: 2
    rubric:
      - {id: clear, title: Clear throughout, marks: 0}
      - {id: names, title: Names say little, marks: -0.5}
late:
  deadline: 2026-03-09 17:00
  timezone: Europe/London
  grace: 15 minutes
  rate: 10% per day
  cap: 50%
