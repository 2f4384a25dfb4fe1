"""Scala: hand-ins are rewritten so that they load, compiled, and called on a confined JVM."""
