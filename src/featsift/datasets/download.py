"""Finding a data set's files: in the package, in the folder that FEATSIFT_MIRROR names, or by download."""

import hashlib
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from featsift.datasets.catalogue import BUNDLED, DOWNLOADS, look_up
from featsift.table.names import require

TIMEOUT = (3, 15)  # seconds to connect, and to wait for the next bytes
PAUSES = (0.5, 2.0)  # seconds before each further attempt at a file
OFFLINE_AFTER = 2  # when this many data sets in a row get no connection, the others are not tried


class Unavailable(OSError):
    """A file cannot be had at present."""


class Offline(Unavailable):
    """No connection could be made."""


class _Refused(Unavailable):
    """The server's answer is final, so the file is not asked for again."""


def fetch(name: str, *, online: bool = True) -> list[Path]:
    """The checked files of a data set. A download that is absent or damaged is made again, if `online`."""
    return [fetch_file(file, online) if file in DOWNLOADS else BUNDLED / file for file in look_up(name).files]


def fetch_all(names: Iterable[str]) -> dict[str, str]:
    """Fetch several data sets, and return the reason for each that is absent."""
    absent, n_offline = {}, 0
    for name in names:
        try:
            fetch(name, online=False)  # a set that is there already says nothing about the connection
        except Unavailable:
            try:
                fetch(name, online=n_offline < OFFLINE_AFTER)
                n_offline = 0
            except Unavailable as error:
                absent[name] = str(error)
                n_offline = n_offline + 1 if isinstance(error, Offline) else 0
    return absent


def fingerprint(name: str) -> str:
    """A hash of a data set's files, whether or not they have been downloaded."""
    sums = [DOWNLOADS[file].sha256 if file in DOWNLOADS else sha256_of(BUNDLED / file) for file in look_up(name).files]
    return hashlib.sha256(" ".join([name, *sums]).encode()).hexdigest()


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def fetch_file(file: str, online: bool = True) -> Path:
    """The checked copy of one file of downloads.csv."""
    mirror = os.environ.get("FEATSIFT_MIRROR")
    folder = mirror or os.environ.get("FEATSIFT_DOWNLOADS") or require("pooch", "files").os_cache("featsift")
    path = Path(folder).expanduser() / file
    if path.is_file() and sha256_of(path) == DOWNLOADS[file].sha256:
        return path
    if mirror:
        problem = "has the wrong checksum in" if path.is_file() else "is not in"
        raise Unavailable(f"{file} {problem} the folder that FEATSIFT_MIRROR names")
    if not online:
        raise Offline(f"{file} could not be downloaded: no connection")
    for pause in PAUSES:
        try:
            return _download(path)
        except _Refused:
            raise
        except Unavailable:
            time.sleep(pause)
    return _download(path)


def _download(path: Path) -> Path:
    """pooch writes to a temporary file, and gives it its name only once the checksum is right."""
    pooch, requests = require("pooch", "files"), require("requests", "files")
    sha256, url = DOWNLOADS[path.name]

    def downloader(url: str, temporary: str, owner: Any) -> None:
        Path(temporary).unlink()  # only its owner could read it; made anew, it has the user's usual permissions
        pooch.HTTPDownloader(timeout=TIMEOUT)(url, temporary, owner)

    try:
        return Path(pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader))
    except (requests.ConnectionError, requests.Timeout) as error:
        raise Offline(f"{path.name} could not be downloaded: no connection") from error
    except requests.HTTPError as error:
        status = error.response.status_code
        failure = Unavailable if status >= 500 or status in (408, 429) else _Refused
        raise failure(f"{path.name} could not be downloaded: status {status}") from error
    except requests.RequestException as error:
        raise Unavailable(f"{path.name} could not be downloaded: the transfer was cut off") from error
    except ValueError as error:
        raise Unavailable(f"{path.name} was downloaded with the wrong checksum, and discarded") from error
