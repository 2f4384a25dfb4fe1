"""C and C++, by the machine's gcc.

`source` says which files make up the program, `build` compiles them, and `sanitizers` reads what
the address and undefined-behaviour sanitizers report.
"""
