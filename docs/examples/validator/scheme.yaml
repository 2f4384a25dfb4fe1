format: 1
title: Factors
file: factors.py
reference: model.py
support: support.py
checks:
  - {id: factor, marks: 2, compare: factor, inputs: numbers, validator: divides}
