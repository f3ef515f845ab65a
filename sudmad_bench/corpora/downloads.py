"""Pinned files in the data folder. One that is already there is never changed or removed."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from sudmad_bench.corpora.catalogue import Download
from sudmad_bench.errors import InputError

DATA_VARIABLE = "SUDMAD_BENCH_DATA"


def data_folder() -> Path:
    if chosen := os.environ.get(DATA_VARIABLE):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("sudmad-bench")


def location(download: Download) -> Path:
    return data_folder() / download.file


def fetch(download: Download) -> Path:
    """The file, with its checksum verified. The network is used only if it is absent."""
    path = location(download)
    if not os.path.lexists(path):
        _download(download, path)
    try:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Move it away.") from error
    if found != download.sha256:
        raise InputError(
            f"{path} has the wrong checksum: its SHA-256 is {found}, and the catalogue expects "
            f"{download.sha256}. Move the file away, and it will be downloaded again."
        )
    return path


def _download(download: Download, path: Path) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=path.parent) as folder:
            private = pooch.retrieve(download.url, f"sha256:{download.sha256}", "private", folder)
            # Only its owner may read pooch's file. A copy has the mode that any new file would.
            shutil.copyfile(private, Path(folder, "copy")).replace(path)
    except requests.RequestException as error:
        status = None if error.response is None else error.response.status_code
        cause = f"the server answered {status}" if status else "the server cannot be reached"
        raise InputError(
            f"Cannot download {path.name}: {cause}. Get {download.url} by other means and save it "
            f"as {path}, or set {DATA_VARIABLE} to a folder that has it."
        ) from error
    except OSError as error:
        raise InputError(
            f"{path.name} is not in {path.parent}, and cannot be saved there: {error.strerror}. "
            f"Save {download.url} as {path}, or set {DATA_VARIABLE} to a writable folder."
        ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {path.name} from {download.url} has the wrong checksum, and was not "
            "kept. Try again, or check `sha256` in the catalogue."
        ) from error
