"""The zip archives that .docx, ODT and EPUB files are. Nothing is unpacked to the disk."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from sudmad_bench.errors import InputError
from sudmad_bench.text.files import check_size
from sudmad_bench.text.formats import identify
from sudmad_bench.text.formats.markup import Element, parse_xml

_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
_OTHERS = {
    "xl/": "an Excel workbook",
    "ppt/": "a PowerPoint presentation",
    "Index/Document.iwa": "an Apple Pages, Numbers or Keynote file",
    "Documents/1/": "an XPS document",
}


class Archive:
    def __init__(self, zipped: zipfile.ZipFile, source: str) -> None:
        self._zipped, self._source = zipped, source
        self._members = {member.filename: member for member in zipped.infolist()}

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def format(self) -> str:
        stated = self.read("mimetype").decode("latin-1").strip() if "mimetype" in self else ""
        if "META-INF/container.xml" in self:
            return identify.EPUB
        if stated.startswith(f"{_OPEN_DOCUMENT}text"):
            return identify.ODT
        if stated.startswith(_OPEN_DOCUMENT):
            kind = stated.removeprefix(_OPEN_DOCUMENT)[:30]
            raise identify.refusal(self._source, f"an OpenDocument {kind} file")
        if any(name.startswith("word/") for name in self._members):
            return identify.DOCX
        for prefix, kind in _OTHERS.items():
            if any(name.startswith(prefix) for name in self._members):
                raise identify.refusal(self._source, kind)
        if named := identify.named_format(self._source):
            raise zipfile.BadZipFile(f"it is a zip archive with no {named} text in it")
        raise InputError(f"{self._source} is a zip archive. Unpack it, and give the files in it.")

    def read(self, name: str) -> bytes:
        if name not in self:
            raise zipfile.BadZipFile(f"it lacks {name}")
        return unpack(self._zipped, self._members[name])

    def xml(self, name: str) -> Element:
        return parse_xml(self.read(name), f"{name} in {self._source}")


@contextmanager
def opened(data: bytes, source: str) -> Iterator[Archive]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            check_size(sum(member.file_size for member in zipped.infolist()), source)
            if any(member.flag_bits & 1 for member in zipped.infolist()):
                raise InputError(f"{source} is encrypted. Save a copy without a password.")
            yield Archive(zipped, source)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, ValueError) as error:
        kind = identify.named_format(source) or "zip"
        raise InputError(
            f"{source} is not a readable {kind} file ({error}). It is damaged or in another"
            " format. Save it again."
        ) from error


def unpack(zipped: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the member's stated size, however much it would really unpack to."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError("only Deflate can be unpacked within a limit")
    with zipped.open(member) as file:
        return file.read(member.file_size)
