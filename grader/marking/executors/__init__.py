"""Shares a class out among marking processes.

`dispatch` sends batches and survives a death. `pool` is this machine, and `cluster` is Dask.
"""
