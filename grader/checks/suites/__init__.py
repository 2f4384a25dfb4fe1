"""The trusted end of `suite` and `doctests` checks, whose tests run beside the student's code."""
