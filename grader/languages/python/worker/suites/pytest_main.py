"""Where a worker for pytest begins. Only a course that needs pytest pays for importing it."""

from grader.languages.python.worker.suites import plugins, run_pytest
from grader.languages.python.worker.suites.main import RUNNERS, main

__all__ = ["main"]

RUNNERS["pytest"] = run_pytest.run
run_pytest.rehearse()
plugins.import_plugins()
