import names
import pytest


@pytest.mark.parametrize(("name", "wanted"), [("Red Oak", "RO"), ("Yew", "Y")])
def test_initials(name, wanted):
    assert names.initials(name) == wanted


def test_greets(typing, capsys):
    typing("Silver Birch")
    names.greet()
    assert capsys.readouterr().out == "Hello, SB\n"
