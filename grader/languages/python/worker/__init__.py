"""What runs beside the student's code. It only runs calls, and holds nothing secret."""
