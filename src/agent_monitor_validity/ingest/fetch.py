"""Downloading pinned files into the cache, from their upstream or from a mirror."""

import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import httpx
import tenacity

from ..errors import InputError
from ..files import read_bytes, sha256, write_atomic
from ..progress import progress
from ..retry_after import retry_after
from .pins import SourceFiles

ATTEMPTS = 4
LONGEST_WAIT = 120
_TRANSIENT = {408, 429, 500, 502, 503, 504}
_RESUME = "Run `amv fetch` again to resume, or name a copy with --mirror or AMV_MIRROR."

Sleep = Callable[[float], None]


class Altered(InputError):
    """A copy of a pinned file has the digest `found`, which is not its pin."""

    def __init__(self, origin: object, files: SourceFiles, path: str, found: str) -> None:
        super().__init__(
            f"{origin}: has the digest {found}, but corpus/{files.name}.sha256 pins "
            f"{files.pins[path]} for {path}. Nothing of it was kept. Fetch from the pinned commit, "
            "or from an unmodified mirror."
        )
        self.files, self.path, self.found = files, path, found


def fetch(files: SourceFiles, base: str, sleep: Sleep = time.sleep) -> int:
    """Cache each pinned file that is not cached, from a folder or an address. Gives how many."""
    missing = _missing(files)
    if missing and is_address(base):
        with httpx.Client(follow_redirects=True, timeout=60) as client:

            def download(path: str) -> None:
                url = f"{base.rstrip('/')}/{quote(path)}"
                _keep(files, path, _download(client, url, sleep), url)

            _for_each(files, missing, download)
    elif missing:
        if not Path(base).is_dir():
            raise InputError(
                f"{base}: is not a folder. A mirror holds each source's files at "
                "<source>/<upstream path>. Check the path."
            )

        def copy(path: str) -> None:
            origin = _mirrored(Path(base), path)
            _keep(files, path, read_bytes(origin), origin)

        _for_each(files, missing, copy)
    return len(missing)


def fetch_wheel(files: SourceFiles, requirement: str, digest: str) -> int:
    """The wheel is read as an archive. It is never installed, and none of its code runs."""
    if not (missing := _missing(files)):
        return 0
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
        command = [sys.executable, "-m", "pip", "download", *flags, "--dest", folder, requirement]
        pip = subprocess.run(command, capture_output=True, text=True, errors="replace")
        wheel = next(Path(folder).glob("*.whl"), None)
        if wheel is None:
            cause = (pip.stderr.strip() or "no wheel").splitlines()[-1]
            raise InputError(f"{requirement}: pip could not download it ({cause}). {_RESUME}")
        if (found := sha256(read_bytes(wheel))) != digest:
            raise InputError(
                f"{wheel.name}: has the digest {found}, but the manifest pins {digest}. Nothing "
                "of it was kept. Check the version, or use a mirror."
            )
        with zipfile.ZipFile(wheel) as archive:
            for path in missing:
                if path not in archive.namelist():
                    raise InputError(f"{wheel.name}: holds no {path}. Correct the pinned path.")
                _keep(files, path, archive.read(path), f"{wheel.name}/{path}")
    return len(missing)


def is_address(base: str) -> bool:
    return base.lower().startswith(("http://", "https://"))


def _missing(files: SourceFiles) -> list[str]:
    return [path for path in files.matching() if files.cached(path) is None]


def _for_each(files: SourceFiles, paths: list[str], fetch_one: Callable[[str], None]) -> None:
    pool = ThreadPoolExecutor(8)
    try:
        for _ in progress(pool.map(fetch_one, paths), f"fetch {files.name}", len(paths)):
            pass
    finally:
        pool.shutdown(cancel_futures=True)


def _keep(files: SourceFiles, path: str, data: bytes, origin: object) -> None:
    pinned = files.pins[path]
    # Git on Windows rewrites line ends, in a mirror and in a study's own sources alike.
    if sha256(data) != pinned and sha256(unix := data.replace(b"\r\n", b"\n")) == pinned:
        data = unix
    if sha256(data) != pinned:
        raise Altered(origin, files, path, sha256(data))
    write_atomic(files.cache / pinned, data, sync=False)


def _mirrored(folder: Path, path: str) -> Path:
    """A mirror made on Windows lacks the characters, and the endings of names, that it forbids."""
    for forbidden in (None, "_", ""):
        spelling = path if forbidden is None else re.sub(r'[<>:"|?*\\]', forbidden, path)
        for name in (spelling, re.sub(r"[ .]+(?=/|$)", "", spelling)):
            if (folder / name).is_file():
                return folder / name
    return folder / path


@dataclass
class _Failure(Exception):
    cause: str
    may_pass: bool = True
    wait: float | None = None


def _download(client: httpx.Client, url: str, sleep: Sleep) -> bytes:
    def wait(state: tenacity.RetryCallState) -> float:
        asked = getattr(state.outcome and state.outcome.exception(), "wait", None)
        return 0.25 * 2.0**state.attempt_number if asked is None else min(asked, LONGEST_WAIT)

    may_pass = tenacity.retry_if_exception(lambda e: isinstance(e, _Failure) and e.may_pass)
    stop = tenacity.stop_after_attempt(ATTEMPTS)
    try:
        return tenacity.Retrying(sleep, stop, wait, may_pass, reraise=True)(_get, client, url)
    except _Failure as failure:
        raise InputError(f"{url}: could not be downloaded ({failure.cause}). {_RESUME}") from None


def _get(client: httpx.Client, url: str) -> bytes:
    try:
        response = client.get(url)
    except (httpx.RequestError, httpx.InvalidURL) as error:
        raise _Failure(str(error) or type(error).__name__) from error
    if response.is_success:
        return response.content
    # GitHub's rate limit answers 403, with a time to come back.
    code, asked = response.status_code, retry_after(response.headers)
    raise _Failure(f"HTTP {code}", code in _TRANSIENT or asked is not None, asked)
