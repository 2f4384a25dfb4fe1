"""Checks of a whole program: its runs, how they are judged, and how a failure is shown."""
