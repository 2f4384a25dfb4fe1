"""`grader audit`: tests a scheme against known submissions and mutants of the reference.

`audit` runs the steps, and `audit_text` reports them. The reference's `Editor` makes the mutants,
and `trial` marks one. `probes` and `walks` find inputs that would catch one which survives,
starting from a check's cases or from its `tested_calls`.
"""
