"""Tables and numbers as people save them."""

import csv
import io
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.errors import InputError
from grader.lms.numbers import parse_number
from grader.lms.tables import read_table

CLEAN = "id,name,mark\n007,Zoë Ash,17.5\n012,Ben Elm,\n"
SAVED = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").encode("cp1252"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "title": f"Marks; term 1, name\nsep=,\n\n{CLEAN}".encode(),
    "blank rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "case and spaces": CLEAN.replace("id,name", " ID , Name").replace(",Ben", ", Ben").encode(),
    "quoted": '"id","name","mark"\n"007","Zoë Ash","17,5"\n"012","Ben Elm",""'.encode(),
    "kept as text": CLEAN.replace("007", '"=""007"""').replace("012", "'012").encode(),
    "short row": CLEAN.replace("Elm,", "Elm").encode(),
    "combining accent": CLEAN.replace("ë", "e\u0308").encode(),
    "header again": CLEAN.replace("012", "id,name,mark\n012").encode(),
}


def table_of(folder, data):
    (folder / "t.csv").write_bytes(data)
    return read_table(folder / "t.csv", ["id", "name", "mark"])


@pytest.mark.parametrize("style", SAVED)
def test_every_style_reads_alike_and_is_written_back_unchanged(tmp_path, style):
    table = table_of(tmp_path, SAVED[style])
    ids, names, marks = map(table.column, ("id", "name", "mark"))
    assert [(row[ids], row[names], table.number(row, marks)) for row in table.rows] == [
        ("007", "Zoë Ash", Decimal("17.5")),
        ("012", "Ben Elm", None),
    ]
    assert table.to_bytes() == SAVED[style]


@given(
    st.lists(st.text('ab,;"\n\t é', max_size=6), min_size=2, max_size=2), st.sampled_from(",;\t")
)
def test_the_csv_module_agrees_on_what_is_read_and_written(tmp_path_factory, texts, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([["id", "name", "mark"], [1, texts[0], 2]])
    table = table_of(tmp_path_factory.getbasetemp(), written.getvalue().encode())
    assert table.rows[0].cells == ["1", texts[0].strip(), "2"]
    table.set(table.rows[0], 2, texts[1])
    again = csv.reader(io.StringIO(table.to_bytes().decode(), newline=""), delimiter=separator)
    assert list(again)[1] == ["1", *texts]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"007,Ada\n", "no row of headings"),
        (b"PK\x03\x04...", "Save it as CSV"),
        (b"id,name,mark\n1,Ada,17,5\n", "t.csv:2: this row has 4 cells"),
        (b"id,mark,name\n1,17,5,\n", "t.csv:2: this row has 4 cells"),
        (b'id,name,mark\n1,"Ada,3\n2,Ben,4\n', "t.csv:2: a cell opens a quotation mark"),
        (b'id,name,mark\n1,"Ada\nQuill",3\n2,Ben,x\n', "t.csv:4: under `mark`, `x` is not"),
        (b"id;mark\n1;1.250\n", "could be 1250 or a fraction"),
        (b"id,mark,Mark\n1,2,3\n", "2 columns are headed `mark`"),
        ("id,mark\n1,2".encode("utf-16")[:-1], "it is damaged"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused(tmp_path, data, words):
    with pytest.raises(InputError) as error:
        table = table_of(tmp_path, data)
        for row in table.rows:
            table.number(row, table.column("mark"))
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        ("17,5", None, "17.5"),
        ("−2", None, "-2"),
        (",5", ".", "0.5"),
        ("0,125", None, "0.125"),
        ("1,250", ",", "1.25"),
        ("1,000.00", None, "1000"),
        ("1.000,5", None, "1000.5"),
        ("1\u00a0000", None, "1000"),
    ],
)
def test_numbers(text, mark, value):
    assert parse_number(text, mark) == Decimal(value)


@pytest.mark.parametrize(
    "text", ["1,250", "1,2,3", "nan", "1e3", "1_0", "7/10", "50%", "1 2", "2²"]
)
def test_what_is_not_one_clear_number(text):
    with pytest.raises(ValueError, match=r"could be|not a number"):
        parse_number(text, ".")
