"""Runs staff's tests in the trusted process, where proxies stand in for the student's objects."""
