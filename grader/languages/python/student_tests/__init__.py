"""A student's own pytest or unittest files. `worker/student_tests` is the other end."""
