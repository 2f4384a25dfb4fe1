"""Starts, confines, limits and kills a process. Knows nothing of marks or languages.

The trusted side is `sandbox`, `process`, `forked` and `portable`. The template process runs
`template`, `confine`, `landlock`, `private_home`, `broker` and `scratch`, which need only the
standard library. The portable tier has no template, so `janitor` does the tidying up there.
"""
