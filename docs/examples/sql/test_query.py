import sqlite3
from pathlib import Path


def test_only_those_who_passed():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE results (name, mark)")
    database.executemany("INSERT INTO results VALUES (?, ?)", [("b", 40), ("c", 39), ("a", 70)])
    assert database.execute(Path("passed.sql").read_text()).fetchall() == [("a",), ("b",)]
