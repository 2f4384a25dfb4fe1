import pytest


@pytest.fixture
def typing(monkeypatch):
    return lambda text: monkeypatch.setattr("builtins.input", lambda prompt="": text)
