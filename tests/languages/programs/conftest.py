import pytest

from helpers import Course, write


@pytest.fixture
def lab(tmp_path, sandbox):
    """Plans a scheme from its `file`, the model's source, its checks and any more YAML."""

    def make(file, model, *checks, top="", files=None, sandbox=sandbox):
        head = f"format: 1\ntitle: Lab\nfile: {file}\nreference: model/{file}\n{top}\n"
        scheme = f"{head}checks: [{', '.join(checks)}]\n".encode()
        write(tmp_path, {"scheme.yaml": scheme, f"model/{file}": model, **(files or {})})
        return Course(tmp_path / "scheme.yaml", sandbox)

    return make
