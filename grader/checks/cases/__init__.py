"""What checks of calls and of programs share: inputs that are frozen with the reference's answers.

Each of the two supplies a `Judge` and a `Runner`. `replay` marks with them, `shrink` finds a
smaller failure, `generate` and `stored` give inputs, and `dice` fixes what `random` gives.
"""
