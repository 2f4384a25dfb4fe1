"""The sentences about follow-through marks and about the line to mend, for every output."""

from collections.abc import Sequence


def followed_through(helpers: Sequence[str], passed: bool) -> str:
    names, them = _listed([f"`{name}`" for name in helpers]), "them" if helpers[1:] else "it"
    if passed:
        return (
            f"This part is right, and has earned its marks. It depends on {names}, so it will "
            f"work once you mend {them}."
        )
    return (
        f"Some cases go wrong only because of {names}. They were tried again with a right "
        f"version of {them}, and have earned their marks."
    )


def may_follow_through(helpers: Sequence[str]) -> str:
    names = _listed([f"`{name}`" for name in helpers])
    return (
        f"Staff's mark may be higher: if this fails only because of {names}, they give the marks "
        "for this part."
    )


def look_at(labels: Sequence[str]) -> str:
    """Names the lines to look at, and says nothing about the change."""
    if len(labels) == 1:
        return f"Look at {labels[0]}: a small change on or beside it makes this check pass."
    return f"Look at {_listed(labels)}: small changes on or beside them make this check pass."


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
