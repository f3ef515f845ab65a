"""The zip archives that .docx, ODT and EPUB files are. Nothing is unpacked to the disk."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from sudmad_bench.errors import InputError
from sudmad_bench.text.files import check_size, encrypted_error
from sudmad_bench.text.markup import Element, parse_xml

_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."


class Archive:
    """An open zip archive. `open_document` is its kind, such as "text", if it is OpenDocument."""

    def __init__(self, zipped: zipfile.ZipFile, source: str) -> None:
        self._zipped, self._source = zipped, source
        self._members = {member.filename: member for member in zipped.infolist()}
        stated = self.read("mimetype").decode("latin-1").strip() if "mimetype" in self else ""
        is_open_document = stated.startswith(_OPEN_DOCUMENT)
        self.open_document = stated.removeprefix(_OPEN_DOCUMENT) if is_open_document else ""

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def has_prefix(self, prefix: str) -> bool:
        """Whether any member's name starts with `prefix`."""
        return any(name.startswith(prefix) for name in self._members)

    def read(self, name: str) -> bytes:
        """A member's content, up to its stated size, however much it would really unpack to."""
        if name not in self:
            raise zipfile.BadZipFile(f"it lacks {name}")
        member = self._members[name]
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError("only Deflate can be unpacked within a limit")
        with self._zipped.open(member) as file:
            return file.read(member.file_size)

    def xml(self, name: str) -> Element:
        """A member's root element."""
        return parse_xml(self.read(name), f"{name} in {self._source}")


@contextmanager
def open_archive(data: bytes, source: str, kind: str) -> Iterator[Archive]:
    """Open an archive. Damage that shows while it is open is reported of a file of this `kind`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            check_size(sum(member.file_size for member in zipped.infolist()), source)
            if any(member.flag_bits & 1 for member in zipped.infolist()):
                raise encrypted_error(source)
            yield Archive(zipped, source)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, ValueError) as error:
        raise InputError(
            f"{source} is not a readable {kind} file ({error}). It is damaged or in another"
            " format. Save it again."
        ) from error
