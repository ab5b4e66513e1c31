"""Finding a data set's files: in the package, in the folder that FEATSIFT_MIRROR names, or by download."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from featsift.datasets.catalogue import BUNDLED, DOWNLOADS, look_up
from featsift.table.names import require

TIMEOUT = (3, 15)  # seconds to connect, and to wait for the next bytes


class Unavailable(OSError):
    """A file cannot be had at present."""


class Offline(Unavailable):
    """No connection could be made, so other addresses are not worth trying."""


def fetch(name: str, *, online: bool = True) -> list[Path]:
    """The checked files of a data set. A download that is absent or damaged is made again, if `online`."""
    return [_locate(file, online) if file in DOWNLOADS else BUNDLED / file for file in look_up(name).files]


def fetch_all(names: Iterable[str]) -> dict[str, str]:
    """Fetch several data sets, and return the reason for each that is absent."""
    absent, online = {}, True
    for name in names:
        try:
            fetch(name, online=online)
        except Unavailable as error:
            absent[name] = str(error)
            online = online and not isinstance(error, Offline)
    return absent


def fingerprint(name: str) -> str:
    """A hash of a data set's files, whether or not they have been downloaded."""
    sums = [DOWNLOADS[file].sha256 if file in DOWNLOADS else _sha256(BUNDLED / file) for file in look_up(name).files]
    return hashlib.sha256(" ".join([name, *sums]).encode()).hexdigest()


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _locate(file: str, online: bool) -> Path:
    mirror = os.environ.get("FEATSIFT_MIRROR")
    folder = mirror or os.environ.get("FEATSIFT_DOWNLOADS") or require("pooch", "files").os_cache("featsift")
    path = Path(folder).expanduser() / file
    if path.is_file() and _sha256(path) == DOWNLOADS[file].sha256:
        return path
    if mirror:
        problem = "has the wrong checksum in" if path.is_file() else "is not in"
        raise Unavailable(f"{file} {problem} the folder that FEATSIFT_MIRROR names")
    if not online:
        raise Offline(f"{file} could not be downloaded: no connection")
    _download(path)
    return path


def _download(path: Path) -> None:
    """pooch writes to a temporary file, and gives it its name only once the checksum is right."""
    pooch, requests = require("pooch", "files"), require("requests", "files")
    sha256, url = DOWNLOADS[path.name]
    try:
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=TIMEOUT))
    except (requests.ConnectionError, requests.Timeout) as error:
        raise Offline(f"{path.name} could not be downloaded: no connection") from error
    except requests.HTTPError as error:
        raise Unavailable(f"{path.name} could not be downloaded: status {error.response.status_code}") from error
    except requests.RequestException as error:
        raise Unavailable(f"{path.name} could not be downloaded: the transfer was cut off") from error
    except ValueError as error:
        raise Unavailable(f"{path.name} was downloaded with the wrong checksum, and discarded") from error
