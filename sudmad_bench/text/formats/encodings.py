"""Bytes as text, with a notice of whatever was guessed."""

from sudmad_bench.errors import InputError
from sudmad_bench.text.extract import Extract
from sudmad_bench.text.files import check_size
from sudmad_bench.text.formats.identify import binary_refusal

_REPLACEMENT = "\ufffd"
_SOUND_A_STRAY = 3


def decoded(data: bytes, source: str, encoding: str | None, errors: str) -> Extract:
    check_size(len(data), source)
    notices = []
    if is_flawed := encoding is None and _is_flawed_utf8(data):
        encoding, errors = "UTF-8", "replace"
    if encoding is None:
        encoding = _detect(data, source)
        if encoding != "UTF-8":
            notices.append(f"The encoding was guessed to be {encoding}. Name it if that is wrong.")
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


def _detect(data: bytes, source: str) -> str:
    import chardet

    # Among all eras, Windows-1252 with few accents is often taken for a rarer code page.
    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    guess = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1, prefer_superset=True)
    name = guess["encoding"]
    if name is None:
        raise binary_refusal(source, guess["mime_type"])
    is_ascii = data.isascii() and name.lower() in ("ascii", "windows-1252")
    return "UTF-8" if is_ascii or name.lower().startswith("utf-8") else name


def _is_flawed_utf8(data: bytes) -> bool:
    """One stray byte makes chardet rule UTF-8 out, and every accent would then be garbled."""
    text = data.decode("utf-8", "replace")
    strays = text.count(_REPLACEMENT) - data.count(_REPLACEMENT.encode())
    sound = len(text) - len(text.encode("ascii", "ignore")) - strays
    return 0 < _SOUND_A_STRAY * strays <= sound
