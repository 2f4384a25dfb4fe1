"""`suite` and `doctests` checks, whose tests run beside the student's code, in any language.

The language's `TestRunner` finds the tests and runs them. `proof` keeps those that the reference
passes, and `scoring` turns outcomes into a verdict. `hidden_tests` and `shared_files` plan the
parts that keep visible tests away from hidden ones, and `parts` runs them.
"""
