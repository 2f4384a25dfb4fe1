"""An autograder. The command line is the interface; support files import the names below."""

from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = ["Cell", "Picture"]

if TYPE_CHECKING:
    from grader.core.results.picture import Cell, Picture


def __getattr__(name: str) -> object:
    # Imported on demand, so that `import grader` stays quick.
    if name in __all__:
        from grader.core.results import picture

        return getattr(picture, name)
    raise AttributeError(f"module 'grader' has no attribute {name!r}")
