"""Python, which offers every capability. `language` finds the work, and `build` is what checks use.

| Package | Job |
|---|---|
| `loading` | From files to compiled modules, with repairs |
| `worker` | What runs in the sandbox |
| `analysis`, `rules` | What the source shows; `forbid` and `require` |
| `edits` | Mutants, hollow copies, fixes and lent helpers |
| `suites`, `notebooks`, `bundling` | Test runners; Jupyter; what a bundle may hold |
"""
