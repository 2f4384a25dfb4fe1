"""Plain data: how it crosses a pipe, how it is compared and how it is shown.

`wire` encodes values for the pipe, with stand-ins from `data` for arrays, tables and classes.
`compare` says whether two values are equal, and `difference` where they first are not. `show` and
`excerpt` write values for a student. `decoding` and `text` turn any bytes into text that is safe.
"""
