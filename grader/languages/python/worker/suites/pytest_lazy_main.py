"""Where a worker for pytest begins if it is to import only the plugins that it runs with."""

from grader.languages.python.worker.suites import plugins, run_pytest
from grader.languages.python.worker.suites.main import RUNNERS, main

__all__ = ["main"]

RUNNERS["pytest"] = run_pytest.run
run_pytest.rehearse()
plugins.find_plugins()
