"""Hypothesis's settings, for the trusted process and for a suite's worker alike."""

from typing import Any


def load_repeatable_profile(**more: Any) -> None:
    """Makes Hypothesis give everyone the same examples, however busy the machine is."""
    import hypothesis
    from hypothesis.internal.conjecture import providers

    # It would otherwise mix in constants from whichever local modules are loaded, a student's too.
    providers._get_local_constants = providers.Constants  # type: ignore[attr-defined]
    hypothesis.settings.register_profile(
        "grader",
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        **more,
    )
    hypothesis.settings.load_profile("grader")
