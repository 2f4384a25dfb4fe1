"""What every other package shares, and that knows nothing of schemes or languages.

`values` is plain data: how it crosses a pipe, is compared and is shown. `results` is what marking
found, as frozen types and versioned JSON. `errors` tells bad input from our own failure.
"""
