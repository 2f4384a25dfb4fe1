"""A copy of all that a marks folder holds and no run can make again."""

import io
import tempfile
import zipfile
from pathlib import Path

from grader.core.results.storage import to_json
from grader.records.adjustments.sheet_file import sheet_paths
from grader.records.adjustments.store import STORE, Store
from grader.records.losses import open_record
from grader.records.output_folder import PREVIOUS, OutputFolder, require_marks_folder
from grader.records.record import RECORD


def backup_zip(out: Path) -> bytes:
    """Packs the record, the decisions and the last results, with no lock to stop anyone."""
    require_marks_folder(out)
    # The record comes first: the store may then be ahead of it, which is no loss.
    last = OutputFolder(out).last_results()
    record = open_record(out, last)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(RECORD, to_json(record) + b"\n")
        if last:  # Only these say which work a row with no `version` was written for.
            archive.writestr(PREVIOUS.as_posix(), to_json(last))
        for sheet in filter(Path.exists, sheet_paths(out)):
            archive.write(sheet, sheet.name)
        if (store := Store(out)).revision():
            with tempfile.TemporaryDirectory() as folder:
                store.copy_to(Path(folder, STORE))
                archive.write(Path(folder, STORE), STORE)
    return data.getvalue()
