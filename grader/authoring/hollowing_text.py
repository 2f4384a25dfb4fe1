"""What hollowing the reference has found, in sentences for `init` and `audit`."""

from grader.authoring.hollowing import Unnoticed


def idle_tests_text(check_id: str, tests: list[str]) -> str:
    verb = "passes" if len(tests) == 1 else "pass"
    return (
        f"In `{check_id}`, {', '.join(tests)} {verb} when the work does nothing. "
        "Assert what it returns or does, unless an answer of None or a false one is the point."
    )


def unnoticed_text(unnoticed: Unnoticed) -> str:
    function = unnoticed.function
    return (
        f"`{function.name}` in {function.file} can do nothing and lose no mark. "
        f"It is called by {', '.join(unnoticed.tests)}, and nothing there notices."
    )
