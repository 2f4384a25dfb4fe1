import ast

import pytest

from grader.languages.python.analysis.dependencies import (
    Dependencies,
    statements_behind,
    statements_for,
)
from grader.languages.python.analysis.main_guard import is_dead_on_import, is_main_guard

MODULE = ast.parse("""\
table = {}
other = 1
table.update(a=1)
table.describe()
print(table.get("a"))
def look_up(other): return table[other]
if __name__ == "__main__": table = None
""")


def test_code_to_run_keeps_whatever_may_change_a_value_but_not_the_program():
    assert [node.lineno for node in statements_for(["look_up"], MODULE)] == [1, 3, 4, 6]


def test_only_a_plain_change_is_behind_a_value():
    assert [node.lineno for node in statements_behind(["look_up"], MODULE)] == [1, 3, 6, 7]


@pytest.mark.parametrize(
    ("names", "needed"),
    [(["method"], []), (["Class"], ["Class"]), (["method", "maker"], ["Class", "method", "maker"])],
)
def test_a_member_is_needed_only_along_with_its_owner(names, needed):
    uses = {"Class": [], "method": [], "maker": ["Class"]}
    parts = Dependencies(uses, lambda part: [part], uses.get, {"method": "Class"}.get)
    assert parts.needed_for(names) == needed


@pytest.mark.parametrize(
    ("code", "is_guard", "is_dead"),
    [
        ("if __name__ == '__main__': f()", True, True),
        ("if '__main__' == __name__ and ready: f()", True, True),
        ("if __name__ == '__main__' or ready: f()", True, False),
        ("if __name__ != '__main__': f()", True, False),
        ("if __name__ == '__main__': f()\nelse: g()", True, False),
        ("if ready: f()", False, False),
    ],
)
def test_main_guards(code, is_guard, is_dead):
    [statement] = ast.parse(code).body
    assert (is_main_guard(statement), is_dead_on_import(statement)) == (is_guard, is_dead)
