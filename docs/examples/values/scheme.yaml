format: 1
title: Values
file: lab.py
reference: model.py
checks:
  - id: floats
    marks: 1
    examples:
      - distance(3, 4) == 5
      - distance(1, 1) == 1.414
    tolerance: 0.001             # or {absolute: 0.001, relative: 0.0001}
  - id: any-order
    marks: 1
    examples: [divisors(12), divisors(1)]
    any_order: true
  - id: exceptions
    marks: 1
    examples:
      - percent(2, 3) == 66
      - percent(1, 1) == 100
      - percent(1, 0) raises ValueError   # for `compare`, write raises: [ValueError]
  - id: generators
    marks: 1
    examples:
      - powers(3) == [1, 3, 9, 27]
    take: 4
  - id: keywords
    marks: 1
    examples:
      - shout("hi") == "HI!"
      - shout("hi", marks=3) == "HI!!!"
  - id: leaves-alone
    marks: 1
    examples:
      - smallest([3, 1, 2], 2) == [1, 2]
    arguments: unchanged
  - id: changes
    marks: 1
    examples:
      - rotate([1, 2, 3])
    arguments: changed
samples:
  - {path: submissions/different.py, marks: 7}
  - {path: submissions/careless.py, marks: 0}
