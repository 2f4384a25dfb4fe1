"""What is added to the course's own pytest settings, and which of its options cannot work."""

import os
from collections.abc import Generator

import pytest

_OTHER_PROCESSES = "runs the tests in other processes"
_NO_TESTS = "runs no test"
_REFUSED = {
    "numprocesses": ("-n", _OTHER_PROCESSES),
    "tx": ("--tx", _OTHER_PROCESSES),
    "forked": ("--forked", _OTHER_PROCESSES),
    "looponfail": ("--looponfail", _OTHER_PROCESSES),
    "usepdb": ("--pdb", "waits for a person"),
    "trace": ("--trace", "waits for a person"),
    "collectonly": ("--collect-only", _NO_TESTS),
    "setuponly": ("--setup-only", _NO_TESTS),
    "setupplan": ("--setup-plan", _NO_TESTS),
    "stepwise": ("--stepwise", "ends the run at the first failure"),
    "pastebin": ("--pastebin", "needs the network"),
    "cov_fail_under": ("--cov-fail-under", "fails the whole run, and marks come only from tests"),
}
"""For each option's name in `config.option`, how it is written and why it cannot work."""


def marking_options(folder: str, settings: str) -> list[str]:
    return [
        *("-c", settings or os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}"),
        # Each test has its turn, whatever became of the others.
        *("--maxfail=0", "--continue-on-collection-errors"),
        *("--tb=no", "-qq", "--no-summary", "--capture=sys"),
        f"--basetemp={os.path.join(folder, '.tmp')}",
        # A folder for each of many tests would count against the student's limit on files.
        "--override-ini=tmp_path_retention_policy=failed",
        # The template has imported the plugins, which is no fault of the course's.
        "-Wignore::pytest.PytestAssertRewriteWarning",
        # With `filterwarnings = error`, merely having pytest-asyncio installed would end the run.
        '-Wignore:The configuration option "asyncio_default_fixture_loop_scope" is unset',
    ]


class CheckedOptions:
    """Refuses options that cannot work in marking, before any plugin acts on them."""

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        for name, (option, reason) in _REFUSED.items():
            if getattr(config.option, name, None):
                raise pytest.UsageError(f"the option {option} {reason}")
        # pytest-randomly would otherwise give each student another order and other numbers.
        if getattr(config.option, "randomly_seed", None) == "default":
            config.option.randomly_seed = 0
        return (yield)
