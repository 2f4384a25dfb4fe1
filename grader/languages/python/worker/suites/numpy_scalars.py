"""Lets a doctest take a NumPy scalar for the plain value, as other checks do.

NumPy 2 shows one as `np.True_` or `np.float64(0.5)`, where NumPy 1 showed `True` and `0.5`.
"""

import doctest
import re

_BOOLEAN = re.compile(r"\bnp\.(True|False)_")
_NUMBER = re.compile(r"\bnp\.(?:u?int|float)\d+\(([^()]*)\)")
_COMPLEX = re.compile(r"\bnp\.complex\d+\(([^()]*)\)")
_TEXT = re.compile(r"""\bnp\.(?:str|bytes)_\((b?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"))\)""")


def accept_numpy_scalars() -> None:
    """Changes doctest's own comparison, on which unittest's and pytest's doctests rest too."""
    usual = doctest.OutputChecker.check_output

    def check_output(self: doctest.OutputChecker, want: str, got: str, optionflags: int) -> bool:
        if usual(self, want, got, optionflags):
            return True
        return usual(self, as_plain_values(want), as_plain_values(got), optionflags)

    doctest.OutputChecker.check_output = check_output  # type: ignore[method-assign]


def as_plain_values(output: str) -> str:
    for scalar in _BOOLEAN, _NUMBER, _TEXT:
        output = scalar.sub(r"\1", output)
    return _COMPLEX.sub(_plain_complex, output)


def _plain_complex(match: re.Match[str]) -> str:
    try:
        return repr(complex(match[1]))
    except ValueError:
        return match[0]
