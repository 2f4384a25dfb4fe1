"""Text is read as it was saved."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.values.decoding import (
    decode_text,
    is_garbled_source,
    is_in_other_code_page,
    read_python,
)

TABLE = "id,comment\n1,{}\n2,Well done\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode_text(text.encode()) == text


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        *((each, "cp1252") for each in ("José Núñez", "£5", "Größe", "Þór Ísak", "± 2°")),
        *((each, "cp1252") for each in ("Très „groß“, à\xa0«", "————", "\xa0\xa0\xa0\xa0•")),
        ("Отличная работа", "utf-8-sig"),
        ("Łukasz", "utf-16-le"),
        ("山田太郎", "utf-16"),
    ],
)
def test_other_encodings(words, encoding):
    assert decode_text(TABLE.format(words).encode(encoding)) == TABLE.format(words)
    assert not is_in_other_code_page(TABLE.format(words).encode(encoding))


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Отличная работа, но проверьте границы", "cp1251"),
        ("よくできました。テストを追加してください", "cp932"),
        ("做得很好", "gbk"),
    ],
)
def test_another_code_page_is_noticed_unless_it_is_declared(words, encoding):
    assert is_in_other_code_page(TABLE.format(words).encode(encoding))
    assert is_garbled_source(f"text = {words!r}".encode(encoding))
    assert not is_garbled_source(f"# coding: {encoding}\ntext = {words!r}".encode(encoding))


def test_a_stray_byte_garbles_source_only_if_the_rest_is_more_than_ascii():
    assert is_garbled_source("name = 'café'\nother = 'it".encode() + b"\x92s'")
    assert not is_garbled_source(b"name = 'cafe'\nother = 'it\x92s'")


def test_python_needs_no_repair_if_python_would_read_it():
    source = "# coding: cp1250\nname = 'Błąd'\n"
    assert read_python(source.encode("cp1250")) == (source, None)
    assert read_python("name = 'café'".encode("cp1252")) == ("name = 'café'", "cp1252")
