format: 1
title: Every key of format 1
file: lab.py
reference: model.py
support: support.py
handout: data.txt
starter: starter.py
provide: [data.txt]
limits: {seconds: 10x, call_seconds: 5, memory_mb: 256, output_mb: 1, scratch_mb: 1}
strict_types: false
repairs: {cost: 0.5}
misconceptions:
  - {name: Rounds down, file: wrong.py, hint: Use /.}
samples:
  - {path: wrong.py, marks: 0}
manual:
  - {id: style, title: Readable code, marks: 2}
late: {deadline: 2026-03-09 17:00, timezone: UTC, grace: 15 minutes, rate: 10% per day, cap: 50%}
checks:
  - id: examples
    title: Examples
    marks: 1.5
    hint: Divide by two.
    examples: [half(1) == 0.5, half(None) raises TypeError]
    strict_types: true
    prints: compared
  - id: any
    marks: 2
    compare: half
    inputs: numbers
    cases: 5
    tolerance: {absolute: 0.01, relative: 0.01}
    any_order: true
    raises: [TypeError]
    arguments: unchanged
    take: 10
    partial: true
    hidden: true
    validator: near
  - {id: tested, marks: 1, pytest: checks.py::test_half, limits: {seconds: 2}}
  - {id: program, marks: 1, stdin: ["3\n"], prompts: ignored}
  - {id: rules, marks: 0.5, function: half, forbid: [loops], require: [float], needs: [examples]}
