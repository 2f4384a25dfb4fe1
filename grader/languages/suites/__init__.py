"""What every language's `TestRunner` shares.

`frozen` is a suite as the plan holds it, and `targets` what a scheme names. `outcomes` is what
became of the tests, and `progress` makes a hang cost one of them. `files` reads a course's tests
without running them. The marks are decided above, in `checks/suites`.
"""
