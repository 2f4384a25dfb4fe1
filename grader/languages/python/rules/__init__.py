"""`forbid` and `require` for Python. `violations` applies them."""
