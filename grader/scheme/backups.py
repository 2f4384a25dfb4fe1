"""Recognises the copies that editors and tools leave beside a file. One may be an old answer."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath

_FOLDERS = {
    *(".ipynb_checkpoints", ".virtual_documents", "__pycache__", "__macosx", "__marimo__"),
    *(".git", ".hg", ".svn", ".history", ".idea", ".vscode", ".vs", ".spyproject"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"),
}
_FILES = (
    *("*~", "#*#", ".#*", ".*.sw[a-p]", "*.swp", "*.kate-swp", "~$*", ".~*", "._*", ".ds_store"),
    *("*.bak", "*.backup", "*.old", "*.orig", "*.rej", "*.save", "*.save.[0-9]", "*.autosave"),
    *("*-checkpoint.py", "*-checkpoint.ipynb"),
)


def is_backup(path: str) -> bool:
    """Returns True for a checkpoint, an editor's backup, or a file in a tool's own folder."""
    parts = PurePosixPath(path.lower()).parts
    if _FOLDERS.intersection(parts):
        return True
    return any(fnmatchcase(name, pattern) for name in parts[-1:] for pattern in _FILES)


def is_backup_of_code(path: str) -> bool:
    """Returns True for a backup that no worker may hold. A task may well use one of its data."""
    return is_backup(path) and any(suffix in path.lower() for suffix in (".py", ".ipynb"))
