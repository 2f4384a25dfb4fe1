"""Checks of a whole program: `stdin`, `runs`, and `compare: __main__`.

`inputs` says what a run is given, `runner` makes it, and `judge` sets its transcript beside the
reference's, by the rules in `comparison`. `explain` words a failure.
"""
