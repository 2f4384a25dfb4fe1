"""Starts, confines, limits and kills processes. Knows nothing of marks or languages.

    marking process ── template ── keeper ── spawner ── worker ── whatever that starts

| Runs in | Modules |
|---|---|
| The marking process | `sandbox`, `process`, `usage`, `checkpoint`, `forked`, `machine` |
| The template, which has imported what workers need | `template`, `preload` |
| A machine's keeper, the tracer | `keeper`, `traced_calls`, `ptrace`, `namespaces` |
| Its spawner, and each new worker | `spawner`, `confine`, `landlock`, `handover`, `private_home` |

All but the first row need only the standard library. The portable tier has none of those processes,
so `janitor` does the tidying up there.
"""
