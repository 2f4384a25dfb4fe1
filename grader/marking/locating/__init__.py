"""Finds the line to mend, or else steps through the failing call. It changes no mark.

The work must offer `Tracer`, which makes the edits and runs them. Other work gets neither.

| Module | Job |
|---|---|
| `pointing` | The entry: gives each failed check a fix or a trace |
| `task`, `exercises`, `scripts`, `fresh_cases` | What edits are tried on, the same for everyone |
| `search`, `trials`, `versions` | The beam search, its worker, and the diff of what it finds |
| `mending` | Confirms a fix by marking it |
| `tracing`, `instrumented` | The steps of a failing call, or of a test's last one |
"""
