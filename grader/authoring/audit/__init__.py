"""`grader audit`: tests a scheme against known submissions and mutants of the reference.

`audit` runs the steps. `trial` marks a mutant, and `probes` finds inputs that would catch one.
"""
