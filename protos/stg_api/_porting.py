"""The facade's calls that bring a file in and take a memory out."""

import os
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from stg_api import v1
from stg_api._errors import InvalidArgumentError, UnavailableError
from stg_api._files import check_closed, replace_file
from stg_api._transport import Transport
from stg_api._values import build, choice

MAX_IMPORT_BYTES = 1 << 30

FILE_ENDINGS: dict[str, v1.FileFormat] = {
    ".stgx": v1.FILE_FORMAT_STGX,
    ".stg": v1.FILE_FORMAT_STG,
    ".stl": v1.FILE_FORMAT_STL,
    ".graphml": v1.FILE_FORMAT_GRAPHML,
    ".json": v1.FILE_FORMAT_LOOMDB,
    ".jsonl": v1.FILE_FORMAT_MCP,
    ".ndjson": v1.FILE_FORMAT_MCP,
    ".csv": v1.FILE_FORMAT_CSV,
    ".tsv": v1.FILE_FORMAT_CSV,
    ".md": v1.FILE_FORMAT_MARKDOWN,
    ".markdown": v1.FILE_FORMAT_MARKDOWN,
    ".txt": v1.FILE_FORMAT_TEXT,
}
"""The format that each ending suggests."""


def check_import_size(name: str, size_bytes: int) -> None:
    if size_bytes > MAX_IMPORT_BYTES:
        raise InvalidArgumentError(f"{name} is over the limit of {MAX_IMPORT_BYTES >> 30} GiB")


class Porting(Transport):
    def import_file(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        name: str | None = None,
        dry_run: bool = False,
        encoding: str | None = None,
        date_format: str | None = None,
        progress: Callable[[v1.ImportStage], object] | None = None,
    ) -> v1.ImportReport:
        """Adds what a file holds, all or nothing, and leaves the file as it is.

        Doing it again adds nothing. `format` is the short name of a `stg.v1.FileFormat`, and
        `stg.v1.ImportFile` describes the other options. `name` defaults to the file's.
        """
        path = Path(path)
        check_closed(path)
        check_import_size(str(path), path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(MAX_IMPORT_BYTES + 1)
        return self.import_bytes(
            data,
            format,
            name=name or path.name,
            dry_run=dry_run,
            encoding=encoding,
            date_format=date_format,
            progress=progress,
        )

    def import_bytes(
        self,
        data: bytes,
        format: str | None = None,
        *,
        name: str = "",
        dry_run: bool = False,
        encoding: str | None = None,
        date_format: str | None = None,
        progress: Callable[[v1.ImportStage], object] | None = None,
    ) -> v1.ImportReport:
        """Does as `import_file`, given the file's bytes."""
        check_import_size(name or "the file", len(data))
        file = build(
            v1.ImportFile,
            name=name.encode(errors="replace").decode(),  # A file's name need not be UTF-8.
            size_bytes=len(data),
            format=choice(v1.FileFormat, format),
            dry_run=dry_run,
            encoding=encoding,
            date_format=date_format,
        )
        report = None
        for step in self.stream(build(v1.ImportRequest, file=file, data=data), v1.ImportResponse):
            report = step.report if step.HasField("report") else None
            if progress:
                progress(step.stage)
        if report is None:
            raise UnavailableError("the import ended with no report: repeating it is safe")
        return report

    def export_file(self, path: str | os.PathLike[str], format: str | None = None) -> list[str]:
        """Writes the memory to a file, all or nothing. Returns notes on what the format left out.

        `format` is "stgx", which loses nothing, "stl" or "graphml". By default the file's ending
        chooses, and with an ending that means nothing it is "stgx".
        """
        path = Path(path)
        chosen = choice(v1.FileFormat, format) or FILE_ENDINGS.get(path.suffix.lower())
        parts = self.stream(build(v1.ExportRequest, format=chosen), v1.ExportResponse)
        first = next(parts)
        replace_file(path, (part.data for part in chain([first], parts)))
        return list(first.notes)

    def export_bytes(self, format: str = "stgx") -> bytes:
        """Returns what `export_file` would write."""
        request = build(v1.ExportRequest, format=choice(v1.FileFormat, format))
        return b"".join(part.data for part in self.stream(request, v1.ExportResponse))
