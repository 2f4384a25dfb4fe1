"""Builds work, and runs it for the checks. No other package knows any language but by `registry`.

`api` is all that a language must have, and `capabilities` what it may add. `executable` serves one
that only builds and runs. `protocol` is what crosses the pipe to a worker, `suites` what test
runners share, and `reader` what can be told from source without building it.
"""
