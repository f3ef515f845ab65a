"""The zip archives that .docx, ODT and EPUB files are. Nothing is unpacked to the disk."""

import io
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import unquote

from sudmad_bench.errors import InputError
from sudmad_bench.text.files import check_size, decode_bytes, encrypted_error
from sudmad_bench.text.trees import Allowance, Element, parse_xml

SIGNATURE = b"PK\x03\x04"

_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
_UTF8_FLAG = 1 << 11
_NAME_ENCODINGS = ("utf-8", "cp1252", "cp932", "gbk", "cp866", "cp949", "cp950")
_DEEPEST = 10
_LEAST_COST = 2000  # Opening a member takes time, however small it is.


class Archive:
    """An open zip archive. `open_document` is its kind, such as "text", if it is OpenDocument.

    All that is read from it, and from the archives `within` it, counts against one allowance.
    """

    def __init__(self, zipped: zipfile.ZipFile, source: str, within: "Archive | None") -> None:
        self._zipped, self.source = zipped, source
        self._allowance: Allowance = within._allowance if within else Allowance(source)
        self._depth: int = within._depth + 1 if within else 0
        if self._depth > _DEEPEST:
            raise InputError(
                f"{source} has documents embedded in each other deeper than the limit of"
                f" {_DEEPEST}. Open it and save it again."
            )
        members = zipped.infolist()
        self._members = {_folded(name): member for member in members for name in _names(member)}
        self._members.update((member.filename, member) for member in members)
        stated = self.read("mimetype").decode("latin-1").strip() if "mimetype" in self else ""
        is_open_document = stated.startswith(_OPEN_DOCUMENT)
        self.open_document = stated.removeprefix(_OPEN_DOCUMENT) if is_open_document else ""

    def __contains__(self, name: str) -> bool:
        return name in self._members or _folded(name) in self._members

    def has_prefix(self, prefix: str) -> bool:
        """Whether any member's name starts with `prefix`."""
        return any(name.startswith(prefix) for name in self._members)

    def read(self, name: str) -> bytes:
        """A member's content, up to its stated size, however much it would really unpack to."""
        if name not in self:
            raise zipfile.BadZipFile(f"it lacks {name}")
        member = self._members.get(name) or self._members[_folded(name)]
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError("only Deflate can be unpacked within a limit")
        self._allowance.spend_bytes(max(member.file_size, _LEAST_COST))
        with self._zipped.open(member) as file:
            data = file.read(member.file_size)
        if not data.startswith(SIGNATURE):
            self._allowance.spend_nodes(data)
        return data

    def xml(self, name: str) -> Element:
        """A member's root element."""
        data, source = self.read(name), f"{name} in {self.source}"
        is_plain = data.isascii() and b"\0" not in data  # Then there is nothing to detect.
        return parse_xml(data.decode() if is_plain else decode_bytes(data, source).text, source)


def _names(member: zipfile.ZipInfo) -> Iterator[str]:
    """What a member may be called. Many programs do not say how they encoded its name."""
    yield member.filename
    if not member.flag_bits & _UTF8_FLAG and not member.filename.isascii():
        for encoding in _NAME_ENCODINGS:
            with suppress(UnicodeError):
                yield member.filename.encode("cp437").decode(encoding)


def _folded(name: str) -> str:
    """A name without the differences of spelling that links and file systems bring in."""
    return unicodedata.normalize("NFC", unquote(name).replace("\\", "/").lstrip("/")).casefold()


@contextmanager
def open_archive(
    data: bytes, source: str, kind: str, within: Archive | None = None
) -> Iterator[Archive]:
    """Open an archive. Damage that shows while it is open is reported of a file of this `kind`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            check_size(sum(member.file_size for member in zipped.infolist()), source)
            if any(member.flag_bits & 1 for member in zipped.infolist()):
                raise encrypted_error(source)
            yield Archive(zipped, source, within)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, ValueError) as error:
        raise InputError(
            f"{source} is not a readable {kind} file ({error}). It is damaged or in another"
            " format. Save it again."
        ) from error
