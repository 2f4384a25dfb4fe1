"""What the commands do, a step at a time: `grade_class` for a class, `check_one` for a student."""
