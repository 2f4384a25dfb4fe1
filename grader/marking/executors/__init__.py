"""Shares a class out among marking processes.

`dispatch` sends the work and survives a death. `pool` is this machine, and `cluster` is Dask.
"""
