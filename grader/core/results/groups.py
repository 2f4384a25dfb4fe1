"""The ids of mistake groups, to which staff address comments in adjustments.csv."""

import re
from hashlib import sha256


def group_id(check_id: str, mistake: str) -> str:
    return f"group-{sha256(ascii((check_id, mistake)).encode()).hexdigest()[:8]}"


def group_id_from_wording(check_id: str, summary: str) -> str:
    """Returns the id that stored files may use for a failure that has no `mistake`."""
    return group_id(check_id, re.sub(r"line \d+", "", summary))
