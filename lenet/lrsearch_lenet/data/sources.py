"""Where Fashion-MNIST comes from: the user's folder, the cache, Debian's package, or a download."""

import os
import socket
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path
lazy from torchvision.datasets import FashionMNIST

from lrsearch.errors import LrsearchError
from lrsearch_lenet.data.idx import FILES, Bytes, IdxFile

FOLDER_VARIABLE = "LRSEARCH_DATA_DIR"
DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
DOWNLOAD_TIMEOUT_SECONDS = 20.0

_TORCHVISION_LAYOUT = Path("FashionMNIST", "raw")
_FIXES = f"""Get the data with either of:
  sudo apt-get install dataset-fashion-mnist
  export {FOLDER_VARIABLE}=/folder/with/the/four/idx/files
The files are at https://github.com/zalandoresearch/fashion-mnist"""


class FashionMnist(NamedTuple):
    """The data set as bytes: labels (N,) and images (N, 28, 28)."""

    folder: Path
    train_labels: Bytes
    train_images: Bytes
    test_labels: Bytes
    test_images: Bytes


def fashion_mnist() -> FashionMnist:
    """Load the data from the first source that has it."""
    cache = user_cache_path("lrsearch") / "fashion-mnist"
    if named := os.environ.get(FOLDER_VARIABLE):
        return _load(_named_folder(Path(named).expanduser()), cache)
    with suppress(LrsearchError):  # The cache is ours, so a damaged one is simply filled again.
        return _load(cache, cache)
    if DEBIAN_FOLDER.is_dir():
        return _load(DEBIAN_FOLDER, cache)
    try:
        return _download_once(cache)
    except (OSError, RuntimeError, HTTPException, LrsearchError) as error:
        cause = " ".join(str(error).split())
        raise LrsearchError(
            f"Fashion-MNIST is not on this machine, and the download failed: {cause}\n{_FIXES}"
        ) from error


def _named_folder(folder: Path) -> Path:
    if not os.path.isdir(folder):  # noqa: PTH112 (pathlib raises on a closed parent)
        raise LrsearchError(f"{FOLDER_VARIABLE} must name a folder, and {folder} is not one.")
    layouts = (folder, folder / _TORCHVISION_LAYOUT, folder / _TORCHVISION_LAYOUT.name)
    return max(layouts, key=lambda layout: sum(file.find(layout) is not None for file in FILES))


def _load(folder: Path, cache: Path) -> FashionMnist:
    paths = {file: path for file in FILES if (path := file.find(folder))}
    if missing := [file.name for file in FILES if file not in paths]:
        raise LrsearchError(f"{folder} lacks {', '.join(missing)} (packed as .gz, or not).\n{_FIXES}")
    # All four pass their check before any is written to the cache.
    contents = {file: file.read(path) for file, path in paths.items()}
    for file, path in paths.items():
        if path.suffix == ".gz":
            contents[file] = _shared(file, contents[file], cache)
    return FashionMnist(folder, *(file.values(contents[file]) for file in FILES))


def _shared(file: IdxFile, content: Bytes, cache: Path) -> Bytes:
    """Trade unpacked bytes for a map of the cache's copy, so that all workers hold one copy between them."""
    path = cache / file.name
    with suppress(LrsearchError):
        return file.read(path)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as scratch:
            whole = Path(scratch, file.name)
            whole.write_bytes(content.data)
            whole.replace(path)
    except OSError:  # A read-only home costs memory and nothing else.
        return content
    return file.read(path)


def _download_once(cache: Path) -> FashionMnist:
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "download.lock"):
        with suppress(LrsearchError):  # Another process may have finished while this one waited.
            return _load(cache, cache)
        with TemporaryDirectory(dir=cache) as scratch:
            _download(Path(scratch))
            for file in FILES:
                Path(scratch, _TORCHVISION_LAYOUT, file.name).replace(cache / file.name)
        return _load(cache, cache)


def _download(root: Path) -> None:
    # torchvision sets no time-out of its own, and would wait on a silent host for ever.
    previous = socket.getdefaulttimeout()
    socket.setdefaulttimeout(DOWNLOAD_TIMEOUT_SECONDS)
    try:
        FashionMNIST(root, download=True)
    finally:
        socket.setdefaulttimeout(previous)
