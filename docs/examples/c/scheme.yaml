format: 1
title: Marks above the mean
file: above.c
reference: model.c
c: {flags: [-std=c99, -Wall]}
checks:
  - id: short
    marks: 4
    partial: true
    stdin: ["3\n10 20 60\n", "4\n5 5 5 5\n"]
  - id: long
    marks: 6
    stdin: ["12\n1 2 3 4 5 6 7 8 9 10 11 90\n"]
