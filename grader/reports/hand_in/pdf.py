"""A PDF's pages as pictures, so that no script or link in it ever reaches a browser.

PDFium reads the file in a process of its own, which a damaged one can crash or stall in safety.
"""

import json
import subprocess
import sys
from functools import lru_cache

_SECONDS = 10
_MOST_BYTES = 2**31
_LONGER_SIDE = 1500
MOST_PAGES = 100


@lru_cache(maxsize=8)
def page_sizes(data: bytes) -> tuple[int, list[tuple[int, int]]]:
    """Returns the number of pages, which is 0 if unreadable, and the sizes of the first few."""
    count, sizes = json.loads(_run_pdfium(data, 0) or "[0, []]")
    return count, sizes


def page_png(data: bytes, page: int) -> bytes:
    """Draws a page, counted from 1. Returns nothing if that fails."""
    return _run_pdfium(data, page)


def _run_pdfium(data: bytes, page: int) -> bytes:
    """Runs this file as a script, for a page's PNG or, with page 0, the sizes as JSON."""
    command = [sys.executable, "-P", __file__, str(page)]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        return b""
    return b"" if done.returncode else done.stdout


def _main(page: int) -> None:
    import pypdfium2  # type: ignore[import-untyped]

    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    document = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    if page:
        scale = _LONGER_SIDE / max(document.get_page_size(page - 1))
        document[page - 1].render(scale).to_pil().save(sys.stdout.buffer, "PNG", compress_level=1)
    else:
        sizes = map(document.get_page_size, range(min(len(document), MOST_PAGES)))
        print(json.dumps([len(document), [list(map(round, size)) for size in sizes]]))


if __name__ == "__main__":
    _main(int(sys.argv[1]))
