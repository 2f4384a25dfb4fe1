format: 1
title: Accounts
file: bank.py
reference: model.py
checks:
  - id: account
    marks: 2
    pytest: checks.py
    partial: true                # a share for each test
samples:
  - {path: submissions/takes_first.py, marks: 1}
