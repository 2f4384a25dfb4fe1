format: 1
title: Grades
file: grades.py
reference: grades.py
checks:
  - id: letter
    marks: 1
    examples: [letter(85), letter(69), letter(50), letter(49)]
