format: 1
title: Doubling
file: lab.py
reference: model.py
checks:
  - {id: doubles, marks: 6, examples: [double(3)]}
manual:
  - id: design
    marks: 2
    file: README.md
    rubric: [{id: clear, title: Clear, marks: 0}]
