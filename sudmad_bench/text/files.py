"""Reading a user's file as bytes or as text, and detecting its encoding."""

import logging
import re
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Extract

MAX_FILE_BYTES = 500_000_000
"""The most that is read from one file, or unpacked from one archive."""

_CHUNK = 1_000_000
_REPLACEMENT = "\ufffd"
_VALID_PER_STRAY = 3
_DECLARATION = re.compile(
    rb"""(?isx) \s*+ (?: <\?xml [^<>]*? encoding | (?=<) .*? <meta\s [^<>]*? charset )
    \s*+ = \s*+ ["']? ([\w.:-]{1,40})"""
)
_DECLARED_WITHIN = 4096
# Files that declare these are written in the wider code page, and browsers read them so.
_MEANT = {
    **dict.fromkeys(("iso-8859-1", "latin1", "us-ascii", "ascii"), "Windows-1252"),
    **dict.fromkeys(("shift_jis", "shift-jis", "sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("gb2312", "gbk"), "GB18030"),
    **dict.fromkeys(("euc-kr", "ks_c_5601-1987"), "cp949"),
    **dict.fromkeys(("tis-620", "windows-874"), "cp874"),
    "iso-8859-8-i": "ISO-8859-8",
    "iso-8859-9": "Windows-1254",
    "utf-8": "UTF-8",
}

_log = logging.getLogger(__name__)


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the file's text without its markup. `encoding` replaces detection."""
    return extract_text(read_bytes(path), str(path), encoding)


def read_bytes(path: Path) -> bytes:
    """The file's content, or an `InputError` if it is missing, unreadable or too large."""
    try:
        check_size(path.stat().st_size, str(path))
        with path.open("rb") as file:
            # A pipe has no size to check, and one large read would reserve all of the limit.
            chunks = iter(partial(file.read, _CHUNK), b"")
            data = b"".join(islice(chunks, MAX_FILE_BYTES // _CHUNK + 1))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    check_size(len(data), str(path))
    return data


def check_size(size: int, source: str) -> None:
    """Raise an `InputError` if `size` bytes are more than may be read."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{source} holds more than the limit of {MAX_FILE_BYTES // 10**6} MB. "
            "Divide it into smaller files."
        )


def extract_text(
    data: bytes, source: str, encoding: str | None = None, errors: str = "strict"
) -> str:
    """The text of a file called `source`. Data such as CSV or JSON is returned as it stands."""
    from sudmad_bench.text.formats import extract

    return _logged(extract(data, source, encoding, errors, prose_only=False), source)


def decode(data: bytes, source: str, encoding: str | None = None, errors: str = "strict") -> str:
    """Bytes as text, with line ends as they are and no byte-order mark. `source` names them."""
    return _logged(decode_bytes(data, source, encoding, errors), source)


def _logged(found: Extract, source: str) -> str:
    """The text that was found, after logging its notices."""
    for notice in found.notices:
        _log.warning("%s: %s", source, notice)
    return found.text


def decode_bytes(
    data: bytes,
    source: str,
    encoding: str | None = None,
    errors: str = "strict",
    *,
    declared: str | None = None,
) -> Extract:
    """Bytes as text, with the encoding and a notice of whatever was guessed or replaced.

    Without `encoding`, `declared` is tried first, or else the one that XML or HTML declares.
    """
    check_size(len(data), source)
    notices = []
    if not declared and (declaration := _DECLARATION.match(data[:_DECLARED_WITHIN])):
        declared = declaration[1].decode()
    if encoding is None and declared:
        if found := _decode_as_declared(data, declared):
            return found
        notices.append(f"The file declares the encoding {declared}, but is not written in it.")
    if is_flawed := encoding is None and _is_flawed_utf8(data):
        encoding, errors = "UTF-8", "replace"
    if encoding is None:
        encoding = _detect_encoding(data, source)
        if encoding != "UTF-8":
            advice = "If that is wrong, name it with --encoding."
            notices.append(f"The encoding was guessed to be {encoding}. {advice}")
    try:
        text = data.decode(encoding, errors).removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(
            f"Unknown encoding '{encoding}'. Give a name such as utf-8 or windows-1252."
        ) from error
    except UnicodeError as error:
        raise InputError(
            f"{source} is not valid {encoding} ({error}). Name its encoding, or save it as UTF-8."
        ) from error
    if is_flawed:
        line = text.count("\n", 0, text.index(_REPLACEMENT)) + 1
        notices.append(
            f"Bytes that are not {encoding} were read as U+FFFD: {text.count(_REPLACEMENT):,} in"
            f" all, the first on line {line:,}."
        )
    return Extract(text, notices=notices, encoding=encoding)


def _decode_as_declared(data: bytes, name: str) -> Extract | None:
    """The text of an XML or HTML file in the encoding that it declares, unless that is wrong."""
    plain = name.lower().removeprefix("x-")
    wider = _MEANT.get(plain, plain)
    # Other encodings are never valid UTF-8 by chance, so such a file was converted.
    if wider != "UTF-8" and not data.isascii() and _is_utf8(data):
        return None
    for encoding in (wider, plain):
        with suppress(LookupError, ValueError):
            if b"<a>\\n".decode(encoding) == "<a>\\n":  # Or the declaration would not be legible.
                return Extract(data.decode(encoding), encoding=encoding)
    return None


def _is_utf8(data: bytes) -> bool:
    """Whether all of the data is valid UTF-8."""
    return data.decode("utf-8", "ignore").encode() == data


def _detect_encoding(data: bytes, source: str) -> str:
    """The encoding that chardet finds. A binary file raises an `InputError`."""
    import chardet

    # Among all eras, Windows-1252 with few accents is often taken for a rarer code page.
    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    guess = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1, prefer_superset=True)
    name = guess["encoding"]
    if name is None:
        from sudmad_bench.text.formats import binary_refusal

        raise binary_refusal(source, guess["mime_type"])
    is_ascii = data.isascii() and name.lower() in ("ascii", "windows-1252")
    return "UTF-8" if is_ascii or name.lower().startswith("utf-8") else name


def _is_flawed_utf8(data: bytes) -> bool:
    """Whether the data is UTF-8 but for a few stray bytes.

    One stray byte makes chardet rule UTF-8 out, and every accent would then be garbled.
    """
    text = data.decode("utf-8", "replace")
    strays = text.count(_REPLACEMENT) - data.count(_REPLACEMENT.encode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - strays
    return 0 < _VALID_PER_STRAY * strays <= valid


def encrypted_error(source: str) -> InputError:
    """The error for a file that has a password."""
    return InputError(f"{source} is encrypted. Save a copy without a password.")
