"""Java, by the machine's JDK, with JUnit 4 and 5 as its test runners.

`compiler` keeps one confined javac warm, and `build` is what it makes of the work. `test_files`
gathers a suite's sources, and `junit` runs them. Our own Java code is in `runner`.
"""
