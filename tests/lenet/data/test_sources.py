import gzip
import hashlib
import mmap
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from torchvision.datasets import FashionMNIST

from lrsearch.errors import LrsearchError
from lrsearch_lenet.data import fashion_mnist, sources
from lrsearch_lenet.data.idx import FILES

LABELS, IMAGES = "train-labels-idx1-ubyte", "train-images-idx3-ubyte"


@pytest.fixture(scope="module")
def real():
    return fashion_mnist()


@pytest.fixture(scope="module")
def unpacked(real):
    return {file.name: file.read(file.find(real.folder)).tobytes() for file in FILES}


@pytest.fixture(scope="module")
def packed(unpacked):
    return {f"{name}.gz": gzip.compress(content, compresslevel=0) for name, content in unpacked.items()}


@pytest.fixture(autouse=True)
def machine(real, packed, tmp_path, monkeypatch):
    """A machine with no data, whose download host is a local server that has no files yet."""
    host = SimpleNamespace(files={}, requests=[], answering=threading.Event())
    host.answering.set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.requests.append(self.path)
            host.answering.wait()
            content = host.files.get(self.path[1:])
            self.close_connection = True
            try:
                self.send_response(200 if content else 404)
                self.end_headers()
                self.wfile.write(content or b"")
            except ConnectionError:  # torchvision's first request for a file only looks for redirects.
                pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(FashionMNIST, "mirrors", [f"http://127.0.0.1:{server.server_port}/"])
    monkeypatch.delenv(sources.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr(sources, "DEBIAN_FOLDER", tmp_path / "debian")
    monkeypatch.setattr(sources, "user_cache_path", lambda _: tmp_path / "home")
    yield SimpleNamespace(host=host, home=tmp_path / "home", cache=tmp_path / "home" / "fashion-mnist")
    host.answering.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def named(tmp_path, monkeypatch):
    monkeypatch.setenv(sources.FOLDER_VARIABLE, str(tmp_path / "named"))
    return tmp_path / "named"


def fill(folder, files):
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def publish(host, files, monkeypatch):
    host.files = dict(files)
    sums = [(name, hashlib.md5(content).hexdigest()) for name, content in files.items()]
    monkeypatch.setattr(FashionMNIST, "resources", sums)


def same(loaded, real):
    return all(map(np.array_equal, loaded[1:], real[1:], strict=True))


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, mmap.mmap)


@pytest.mark.parametrize(("form", "layout"), [("packed", "."), ("unpacked", "FashionMNIST/raw")])
def test_a_named_folder_gives_shared_pixels(request, real, named, form, layout):
    fill(named / layout, request.getfixturevalue(form))
    loaded = fashion_mnist()
    assert loaded.folder == named / layout
    assert same(loaded, real)
    assert is_mapped(loaded.train_images)


@pytest.mark.parametrize(
    ("form", "name", "spoil", "message"),
    [
        ("unpacked", IMAGES, lambda whole: whole[:1000], "truncated: .* 47,040,016 bytes, and has 1,000"),
        ("unpacked", LABELS, lambda whole: b"", "truncated: .* has 0"),
        ("packed", f"{IMAGES}.gz", lambda whole: whole[:1000], "truncated or damaged"),
        ("packed", f"{LABELS}.gz", lambda whole: b"<html>", "truncated or damaged"),
        ("unpacked", LABELS, lambda whole: whole[:-1] + b"\x00", "SHA-256"),
        (
            "unpacked",
            LABELS,
            lambda whole: whole[:8] + bytes([5, 0, 4, 1, 9, 2, 1, 3, 1, 4]) + whole[18:],
            "digit MNIST",
        ),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(request, machine, named, form, name, spoil, message):
    files = request.getfixturevalue(form)
    fill(named, files | {name: spoil(files[name])})
    with pytest.raises(LrsearchError, match=f"{name} is .*{message}"):
        fashion_mnist()
    assert not machine.home.exists()


def test_a_bad_named_folder_never_falls_through(machine, named, unpacked):
    fill(machine.cache, unpacked)
    with pytest.raises(LrsearchError, match="LRSEARCH_DATA_DIR must name a folder"):
        fashion_mnist()
    fill(named, {name: content for name, content in unpacked.items() if name != IMAGES})
    with pytest.raises(LrsearchError, match=f"lacks {IMAGES} "):
        fashion_mnist()


def test_debians_package_fills_the_cache_and_repairs_it(machine, real, packed):
    fill(sources.DEBIAN_FOLDER, packed)
    assert fashion_mnist().folder == sources.DEBIAN_FOLDER
    assert fashion_mnist().folder == machine.cache
    (machine.cache / LABELS).write_bytes(b"damaged")
    assert same(fashion_mnist(), real)
    assert fashion_mnist().folder == machine.cache
    assert not machine.host.requests


def test_debians_package_needs_no_writable_home(machine, real, packed):
    fill(sources.DEBIAN_FOLDER, packed)
    machine.home.touch()  # Nobody can make a folder under a file, not even root.
    assert same(fashion_mnist(), real)


def test_workers_that_start_together_download_once(machine, real, packed, monkeypatch):
    publish(machine.host, packed, monkeypatch)
    with ThreadPoolExecutor() as pool:
        results = [pool.submit(fashion_mnist) for _ in range(3)]
    assert all(same(result.result(), real) for result in results)
    assert machine.host.requests.count(f"/{IMAGES}.gz") <= 2  # One look for redirects, and one fetch.


@pytest.mark.parametrize("fault", ["missing", "corrupt", "silent"])
def test_a_failed_download_names_the_fixes(machine, packed, monkeypatch, fault):
    if fault == "corrupt":
        publish(machine.host, packed, monkeypatch)
        machine.host.files[f"{IMAGES}.gz"] = b"something else"
    if fault == "silent":
        machine.host.answering.clear()
        monkeypatch.setattr(sources, "DOWNLOAD_TIMEOUT_SECONDS", 0.1)
    with pytest.raises(LrsearchError, match=r"(?s)apt-get install dataset-fashion-mnist.*LRSEARCH_DATA_DIR"):
        fashion_mnist()
    assert not list(machine.cache.rglob("*ubyte*"))
    assert socket.getdefaulttimeout() is None


def test_the_command_prints_the_folder_or_the_error(named, unpacked):
    def run():
        command = [sys.executable, "-m", "lrsearch_lenet.data"]
        return subprocess.run(command, capture_output=True, text=True)

    failed = run()
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr.startswith("LRSEARCH_DATA_DIR must name a folder")
    fill(named, unpacked)
    passed = run()
    assert (passed.returncode, passed.stdout) == (0, f"Fashion-MNIST is in {named}\n")
