"""Changed copies of Python source: all that is behind `Editor`, `Tracer` and `Lender`.

| Module | Makes |
|---|---|
| `units` | The top-level statements that are edited one at a time |
| `code`, `expressions`, `statements`, `borrowed` | The small edits of a piece of source |
| `confusions` | The tables of operators and names that those edits go by |
| `fixes`, `mutants` | Of those edits, the ones that might mend a slip, or make one |
| `saved_form` | A changed text as a file or a notebook again |
| `hollow`, `hollower` | Copies that do nothing |
| `instruments` | Copies that log what tests do with them |
| `lending`, `shared_state` | The work with the reference's helpers |
"""
