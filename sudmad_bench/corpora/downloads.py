"""Downloading pinned files to the data folder. One that is there is never changed or removed."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from sudmad_bench.corpora.catalogue import Download
from sudmad_bench.errors import InputError
from sudmad_bench.support.progress import stage

DATA_VARIABLE = "SUDMAD_BENCH_DATA"
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_GONE_STATUSES = (404, 410, 451)
_TIMEOUT_SECONDS = 30
_THREADS = 6


class _RequestFailed(Exception):
    """A request that urllib3 has given up on, which pooch must not begin again."""

    def __init__(self, status: int | None = None) -> None:
        super().__init__(
            f"the server answered {status}" if status else "the server cannot be reached"
        )
        self.status = status


class FileIsGone(InputError):
    """The server no longer has a file."""


def data_folder() -> Path:
    """Return the folder of downloaded files: SUDMAD_BENCH_DATA, or else the user's cache."""
    if chosen := os.environ.get(DATA_VARIABLE):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("sudmad-bench")


def location(download: Download) -> Path:
    """Return where a download is kept, whether or not it is there yet."""
    return data_folder() / download.file


def fetch(download: Download) -> Path:
    """Return a file's path once its checksum is verified. It is downloaded only if it is absent."""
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


def fetch_surviving(sizes: Mapping[Download, int]) -> dict[Download, str]:
    """Fetch many files, given with their sizes in bytes, and return a reason for each that is gone.

    Any other failure, such as having no network, ends the work at once.
    """
    absent = [size for download, size in sizes.items() if not os.path.lexists(location(download))]
    title = f"Downloading {sum(absent) / 1e6:,.0f} MB" if absent else "Checking the files"
    gone, pool = {}, ThreadPoolExecutor(_THREADS)
    try:
        with stage(title, len(sizes)) as advance:
            started = {pool.submit(fetch, download): download for download in sizes}
            for done in as_completed(started):
                try:
                    done.result()
                except FileIsGone:
                    gone[started[done]] = f"{started[done].url} is gone."
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return gone


def _download(download: Download, path: Path) -> None:
    """Save a file whole or not at all. Pooch repeats a transfer that is cut or has a wrong hash."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=path.parent) as folder:
            hashes, urls = {"private": f"sha256:{download.sha256}"}, {"private": download.url}
            source = pooch.Pooch(Path(folder), "", hashes, urls, retry_if_failed=3)
            private = source.fetch("private", downloader=_transfer)
            # Only its owner may read pooch's file. A copy has the mode that any new file would.
            shutil.copyfile(private, Path(folder, "copy")).replace(path)
    except (_RequestFailed, requests.RequestException) as error:
        cause = error if isinstance(error, _RequestFailed) else "each transfer was cut short"
        is_gone = isinstance(error, _RequestFailed) and error.status in _GONE_STATUSES
        raise (FileIsGone if is_gone else InputError)(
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


def _transfer(url: str, file: str, _pooch: object) -> None:
    """Stream a URL to a file, asking again while the server is busy, as its Retry-After says.

    This is a downloader for pooch, whose own takes no retry policy.
    """
    import requests
    from requests.adapters import HTTPAdapter, Retry

    class AnnouncedRetry(Retry):
        """A retry policy that says so before it waits as long as a server asks."""

        def sleep_for_retry(self, response: Any) -> bool:
            if seconds := self.get_retry_after(response):
                print(f"{url} is busy. Waiting {seconds:.0f} s. Ctrl-C stops.", file=sys.stderr)
            return super().sleep_for_retry(response)

    retry = AnnouncedRetry(
        5, connect=2, backoff_factor=1, status_forcelist=_PASSING_STATUSES, raise_on_status=False
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        try:
            response = session.get(url, stream=True, timeout=_TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise _RequestFailed() from error
        with response, Path(file).open("wb") as saved:
            if not response.ok:
                raise _RequestFailed(response.status_code)
            saved.writelines(response.iter_content(2**16))
