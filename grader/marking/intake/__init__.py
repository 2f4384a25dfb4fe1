"""Reads one submission's files into memory."""
