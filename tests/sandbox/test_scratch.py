"""Measuring a worker's folder."""

import os
import sys

import pytest

from grader.sandbox import scratch

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("platform", "entries"), [("linux", 11), ("win32", 0)])
def test_a_folder_that_cannot_be_listed_is_over_the_limit_except_on_windows(
    tmp_path, monkeypatch, platform, entries
):
    def refuse(path):
        raise PermissionError(path)

    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", platform)
        patched.setattr(os, "scandir", refuse)
        measured = scratch.measure(str(tmp_path), 10)
    assert measured == (0, entries)
