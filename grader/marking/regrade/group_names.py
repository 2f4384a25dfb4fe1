"""Keeps a group's earlier names, so that comments arrive when a newer grader renames it."""

from msgspec.structs import replace

from grader.core.results.model import CheckResult, Results, SubmissionResult


def with_former_groups(results: Results, previous: Results) -> Results:
    """Gives each failure the names that the same failure had in the last run."""
    earlier = {submission.id: submission for submission in previous.submissions}
    cases = {check.id: check.cases_digest for check in previous.checks}
    same_cases = {check.id for check in results.checks if cases.get(check.id) == check.cases_digest}
    is_new_grader = results.versions.get("grader") != previous.versions.get("grader")

    def check_with_names(new: CheckResult, old: CheckResult | None) -> CheckResult:
        if not (old and old.failure and new.failure):
            return new
        fails_alike = (old.failure.cause, old.cases_passed) == (new.failure.cause, new.cases_passed)
        was_renamed = is_new_grader and new.id in same_cases and fails_alike
        if old.group != new.group and not was_renamed:
            return new
        names = {*new.former_groups, *old.former_groups, old.group} - {new.group}
        return replace(new, former_groups=tuple(sorted(names)))

    def with_names(new: SubmissionResult) -> SubmissionResult:
        old = earlier.get(new.id)
        if not old or old.digest != new.digest:
            return new
        before = {check.id: check for check in old.checks}
        return replace(new, checks=tuple(check_with_names(c, before.get(c.id)) for c in new.checks))

    return replace(results, submissions=tuple(map(with_names, results.submissions)))
