"""What a worker adds to a whole program's output. Workers import this, so it imports nothing."""

PROMPT_START, PROMPT_END = "\ue000", "\ue001"
"""Private-use characters that mark the prompts in a program's output."""
LINE_READ = "\ue002"
"""As the whole of a prompt, it marks where a line of input was read."""
NOTE = b"\0grader:"
"""Starts a line of JSON that is no part of the output."""
PRESS_ENTER = r"(?i)\b(press|hit|tap)\b.*\b(enter|return|key)\b"
