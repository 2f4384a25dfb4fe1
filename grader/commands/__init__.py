"""What each command does, a step at a time. `cli` parses the command line and prints.

Start with `grade_class` for a class, or `check_one` for a student.
"""
