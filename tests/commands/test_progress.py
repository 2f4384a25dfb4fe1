import io
import sys

import pytest

from grader.commands.cli import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("spent", "done", "count", "said"),
    [(6, 3, 10, "about 14 s left"), (60, 100, 1000, "about 9 min left"), (6, 10, 10, "")],
)
def test_the_time_left_follows_the_pace_so_far(spent, done, count, said):
    assert progress.time_left(spent, done, count) == said


def test_a_terminal_is_shown_a_bar_with_the_time_left(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    assert list(progress.track("abc", 3, "Marking")) == ["a", "b", "c"]
    assert "2/3  about" in terminal.getvalue()
    last = terminal.getvalue().rpartition("\r")[2]
    assert "3/3" in last
    assert "left" not in last
