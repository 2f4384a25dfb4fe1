"""Finds the line to mend, or else steps through the failing call. It changes no mark."""
