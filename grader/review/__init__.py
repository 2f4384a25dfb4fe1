"""The web app in which staff mark by hand. It reads the marks folder, and runs no student code."""
