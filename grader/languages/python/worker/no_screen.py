"""Turns the errors of libraries that need a screen into one that says so.

Importing them is harmless, and editors add `import turtle` unasked, so only an error is changed.
"""

import sys
import traceback

WINDOW_LIBRARIES = frozenset(
    "turtle tkinter pygame pgzrun pyglet arcade kivy wx PyQt5 PyQt6 PySide2 PySide6".split()
)
_NO_DISPLAY = "TclError", "NoSuchDisplayException"
_PYGAME_WORDS = "video device", "not available"


class NoScreen(Exception):
    pass


def no_screen(library: str) -> str:
    return f"Code that opens a window with `{library}` cannot be run, since marking has no screen"


def in_plain_words(error: BaseException) -> BaseException:
    """Returns `NoScreen` for an error that comes of having none, or else the error itself."""
    kind = type(error)
    if isinstance(error, ImportError):
        library = str(error.name).lstrip("_").partition(".")[0]
    else:
        library = str(kind.__module__).lstrip("_").partition(".")[0]
    # A misspelt submodule is the student's own slip.
    if library not in WINDOW_LIBRARIES or (kind is ModuleNotFoundError and library in sys.modules):
        return error
    frames = traceback.walk_tb(error.__traceback__)
    if library == "tkinter" and any(f.f_globals.get("__name__") == "turtle" for f, _ in frames):
        library = "turtle"
    sentence = no_screen(library)
    if isinstance(error, ModuleNotFoundError):
        sentence += ". It is not installed either"
    elif library == "pygame" and "audio device" in str(error):
        sentence = "Code that plays sound with `pygame` cannot be run, since marking has no speaker"
    elif library == "pygame":
        if not any(word in str(error).lower() for word in _PYGAME_WORDS):
            return error
    elif kind.__name__ not in _NO_DISPLAY and not (kind is ImportError and ".so" in str(error)):
        return error
    return NoScreen(sentence).with_traceback(error.__traceback__)
