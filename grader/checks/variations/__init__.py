"""Inputs that a check does not have: to try mutants on, and to test a fix before it is believed.

| Module | Makes |
|---|---|
| `drawn` | More of the scheme's own `inputs`, which are sure to be valid |
| `calls`, `arguments`, `tables` | Calls like a check's examples |
| `runs` | Runs of a program like a check's own |
"""
