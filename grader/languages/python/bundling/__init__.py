"""What a bundle needs to know of Python.

`pieces` parts one of staff's files, and `pruner` follows what a check uses through those pieces,
so that only they are shipped. `near_copies` recognises a Python reference in any text.
"""
