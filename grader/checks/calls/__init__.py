"""Checks that call functions and read variables: `examples` and `compare`."""
