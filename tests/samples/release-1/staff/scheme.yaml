format: 1
title: Sums
file: lab.py
reference: model.py
support: support.py
limits: {seconds: 1}
repairs: {cost: 0.5}
manual:
  - {id: style, title: Readable code, marks: 2}
late: {deadline: 2026-03-09 17:00, timezone: Europe/London, rate: 10% per day}
misconceptions:
  - {name: Skips the first, file: skips.py, hint: Start at index 0.}
checks:
  - {id: examples, marks: 2, partial: true, examples: ["total([])", "total([1, 2])"]}
  - {id: any, marks: 2, compare: total, inputs: lists, cases: 20, hidden: true}
  - {id: counts, marks: 1, examples: ["counts([1, 1, 2])"]}
  - {id: tested, marks: 2, pytest: checks.py, partial: true}
  - {id: program, marks: 1, stdin: ["1 2\n"]}
  - {id: rules, marks: 1, function: total, forbid: [sum, loops]}
  - {id: after, marks: 1, examples: ["total([5])"], needs: [examples]}
