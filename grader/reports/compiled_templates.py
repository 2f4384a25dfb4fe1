"""Compiled templates, kept in the user's cache folder as Python keeps its bytecode.

Compiling them takes longer than writing the pages of a hundred students. It is only a shortcut, so
a file that is damaged or cannot be written is passed over.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket
from platformdirs import user_cache_path

from grader.core.version import code_digest
from grader.reports.rendering import environment


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        return super().get_cache_key(name)  # Without its path, or each install would leave a set.

    def get_source_checksum(self, source: str) -> str:
        # Settings such as autoescaping are compiled in, and Jinja does not look at them.
        return super().get_source_checksum(source + code_digest("reports") + jinja2.__version__)

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(mode=0o700, parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def keep_compiled_templates() -> None:
    """Has this process use the kept templates, and keep those that it compiles."""
    folder = user_cache_path("grader").absolute() / "templates"
    environment().bytecode_cache = _CompiledTemplates(str(folder))
