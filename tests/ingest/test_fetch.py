import io
import random
import tarfile
import threading
import zipfile
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from support.corpus import contents, lay_out, line, source

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.files import sha256
from agent_monitor_validity.ingest.fetch import (
    ATTEMPTS,
    LONGEST_WAIT,
    MOST_SINGLE_FILES,
    fetch,
    fetch_github,
    fetch_wheel,
)
from agent_monitor_validity.ingest.pins import SourceFiles, parse_pins, pin_folder
from agent_monitor_validity.prereg.sources import Upstream

pytestmark = pytest.mark.flow


AWKWARD = ["Who&When/1.json", "GPT (medium) /a.json", 'a:b/c?"d"*.json', "CON/é #1%20.json", "x."]


class Handler(BaseHTTPRequestHandler):
    """Serves `files`, after any `mishaps`: a status with headers, or "cut" for half a body."""

    def do_GET(self):
        path = unquote(self.path[1:])
        self.server.asked.append(path)
        self.server.tokens.append(self.headers["Authorization"])
        mishap = self.server.mishaps.pop(0) if self.server.mishaps else None
        body = self.server.files.get(path, b"")
        status, headers = mishap if isinstance(mishap, tuple) else (200 if body else 404, {})
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if mishap == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.mishaps, server.asked = {"a.json": b"[1, 2, 3]\n"}, [], []
        server.tokens = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def pinned(files, folder):
    return SourceFiles("up", {path: sha256(data) for path, data in files.items()}, folder / "cache")


def test_files_are_downloaded_once_and_a_damaged_copy_again(server, tmp_path):
    server.files |= {path: path.encode() for path in AWKWARD}
    files = pinned(server.files, tmp_path)
    assert fetch(files, server.url) == len(server.files)
    assert {path: files.read(path) for path in files.matching()} == server.files
    assert {path.name for path in files.cache.iterdir()} == set(files.pins.values())
    assert fetch(files, server.url) == 0
    (files.cache / files.pins["a.json"]).write_bytes(b"[1")
    assert fetch(files, server.url + "/") == 1
    assert sorted(server.asked) == sorted([*server.files, "a.json"])


@pytest.mark.parametrize(
    ("mishaps", "waits"),
    [
        ([(503, {}), "cut", (500, {})], [0.5, 1, 2]),
        ([(429, {"Retry-After": "7"})], [7]),
        ([(429, {}), (429, {})], [60, 60]),
        ([(403, {"Retry-After": "86400"})], [LONGEST_WAIT]),
        ([(503, {"Retry-After": "soon"})], [0.5]),
        ([(429, {"Retry-After": "Mon, 01 Jan 2001 00:00:00 GMT"})], [0]),
        ([(302, {"Location": "/a.json"})], []),
    ],
)
def test_passing_failures_are_retried(server, tmp_path, mishaps, waits):
    server.mishaps, slept = list(mishaps), []
    files = pinned(server.files, tmp_path)
    fetch(files, server.url, slept.append)
    assert (files.json("a.json"), slept) == ([1, 2, 3], waits)


def test_retry_after_may_be_a_date(server, tmp_path):
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    server.mishaps, slept = [(429, {"Retry-After": later})], []
    fetch(pinned(server.files, tmp_path), server.url, slept.append)
    assert 10 < slept[0] <= 100


@pytest.mark.parametrize(
    ("mishap", "requests"), [((503, {}), ATTEMPTS), ("cut", ATTEMPTS), ((404, {}), 1)]
)
def test_a_lasting_failure_leaves_nothing_behind(server, tmp_path, mishap, requests):
    server.mishaps = [mishap] * 9
    with pytest.raises(InputError, match=r"a\.json: could not be downloaded .*--mirror"):
        fetch(pinned(server.files, tmp_path), server.url, lambda _: None)
    assert (len(server.asked), contents(tmp_path)) == (requests, {})


def test_a_wrong_digest_is_refused_and_a_rerun_resumes(server, tmp_path):
    files = pinned(server.files | {"b.json": b"right"}, tmp_path)
    server.files["b.json"] = b"wrong"
    with pytest.raises(InputError, match=f"{sha256(b'wrong')}.*{sha256(b'right')} for b.json"):
        fetch(files, server.url)
    assert list(contents(tmp_path).values()) == [server.files["a.json"]]
    server.files["b.json"] = b"right"
    assert fetch(files, server.url) == 1


def test_a_mirror_made_on_windows_serves(tmp_path):
    files = pinned({"GPT (medium) /a.json": b"1\n2\n", "at 12:30/why?.json": b"3"}, tmp_path)
    for path, data in {"GPT (medium)/a.json": b"1\r\n2\r\n", "at 12_30/why_.json": b"3"}.items():
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_bytes(data)
    assert fetch(files, str(tmp_path)) == 2
    assert files.read("GPT (medium) /a.json") == b"1\n2\n"


def test_upstream_and_both_kinds_of_mirror_give_the_same_study(server, tmp_path, amv, monkeypatch):
    data = line("t", "Done.").encode()
    server.files = {"origin/runs.jsonl": data, "copy/up/runs.jsonl": data}
    (tmp_path / "mirror/up").mkdir(parents=True)
    (tmp_path / "mirror/up/runs.jsonl").write_bytes(data)
    results = []
    for name, mirror in {"a": "", "b": f"{server.url}/copy/", "c": tmp_path / "mirror"}.items():
        entry = source("up", upstream={"url": f"{server.url}/origin"})
        study = lay_out(tmp_path / name, {"up.sha256": f"{sha256(data)}  runs.jsonl\n"}, entry)
        monkeypatch.setenv("AMV_MIRROR", str(mirror))
        fetched = amv("fetch", "--study", study)
        assert (fetched.status, fetched.err) == (0, "fetch up: 1/1\n")
        assert amv("pool", "--study", study).status == 0
        results.append(sorted(contents(study).values()))
    assert results[0] == results[1] == results[2]
    assert server.asked == list(server.files)


def test_a_failed_fetch_is_not_recorded(tmp_path, amv):
    entry = source("up", upstream={"url": "http://127.0.0.1/unused"})
    study = lay_out(tmp_path, {"up.sha256": f"{sha256(b'')}  runs.jsonl\n"}, entry)
    failed = amv("fetch", "--study", study, "--mirror", tmp_path / "typo")
    assert failed.status == 2
    assert "is not a folder" in failed.err
    assert "`amv fetch` is due" in amv("pool", "--study", study).err


@pytest.mark.slow
def test_a_wheel_is_read_as_an_archive(tmp_path, monkeypatch):
    pytest.importorskip("pip")
    wheel = tmp_path / "parcel-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("parcel/a.json", "[1]")
        archive.writestr("parcel-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        metadata = "Metadata-Version: 2.1\nName: parcel\nVersion: 1.0\n"
        archive.writestr("parcel-1.0.dist-info/METADATA", metadata)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    files = pinned({"parcel/a.json": b"[1]"}, tmp_path)
    with pytest.raises(InputError, match="but the manifest pins"):
        fetch_wheel(files, "parcel==1.0", "0" * 64)
    assert fetch_wheel(files, "parcel==1.0", sha256(wheel.read_bytes())) == 1
    assert files.json("parcel/a.json") == [1]


def test_a_github_source_is_read_at_its_commit():
    upstream = Upstream(github="owner/name", commit="a" * 40)
    assert upstream.base_url == f"https://raw.githubusercontent.com/owner/name/{'a' * 40}"
    with pytest.raises(ValueError, match='"github" with "commit"'):
        Upstream(github="owner/name")


@pytest.fixture
def github(server, monkeypatch):
    """Our server in GitHub's place, for both archives and single files."""
    monkeypatch.setattr("agent_monitor_validity.ingest.fetch.GITHUB_ARCHIVES", server.url)
    monkeypatch.setattr(Upstream, "base_url", server.url)
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    return Upstream(github="owner/name", commit="a" * 40)


def archive_of(files):
    """As GitHub makes one: a comment, and everything under one folder."""
    packed, comment = io.BytesIO(), {"comment": "a" * 40}
    with tarfile.open(fileobj=packed, mode="w:gz", pax_headers=comment) as archive:
        for path, data in files.items():
            member = tarfile.TarInfo(f"name-{'a' * 40}/{path}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("mishaps", "singly"), [([], range(2, 3)), (["cut"], range(15, 45)), ([(429, {})], [56])]
)
def test_many_files_come_in_one_archive(server, github, tmp_path, mishaps, singly):
    chance = random.Random(0)
    names = [*AWKWARD, *(f"runs/{n}.json" for n in range(MOST_SINGLE_FILES + 1))]
    wanted = {name: chance.randbytes(3000) for name in names}
    packed = wanted | {"runs/1.json": b"rewritten on export", "unpinned": b"1"}
    del packed["runs/2.json"]
    server.files = wanted | {f"owner/name/tar.gz/{'a' * 40}": archive_of(packed)}
    server.mishaps, files = mishaps, pinned(wanted, tmp_path)
    fetch_github(files, github)
    assert {path: files.read(path) for path in files.matching()} == wanted
    assert len(server.asked) - 1 in singly and len(contents(tmp_path)) == len(wanted)


def test_a_token_is_sent_only_to_github_and_only_once_it_limits_us(
    server, github, tmp_path, monkeypatch
):
    def slept(name, mishaps, fetching=lambda files, sleep: fetch_github(files, github, sleep)):
        server.mishaps, server.tokens, waits = mishaps, [], []
        fetching(pinned(server.files, tmp_path / name), waits.append)
        return waits, server.tokens

    with pytest.raises(InputError, match=r"too many requests.*set GITHUB_TOKEN"):
        slept("none", [(429, {})] * ATTEMPTS)
    monkeypatch.setenv("GITHUB_TOKEN", "made-up")
    assert slept("free", []) == ([], [None])
    assert slept("limited", [(429, {})]) == ([0], [None, "Bearer made-up"])
    elsewhere = slept("other", [(429, {})], lambda files, sleep: fetch(files, server.url, sleep))
    assert elsewhere == ([60], [None, None])
    with pytest.raises(InputError, match=r"HTTP 404\. Check GITHUB_TOKEN"):
        slept("stale", [(429, {}), (404, {})])


def test_pins_are_read_as_sha256sum_prints_them():
    text = f"# note\n{'A' * 64} *./b c.json\n\n{'b' * 64}  d /e.json\n"
    assert parse_pins(text, "pins") == {"b c.json": "a" * 64, "d /e.json": "b" * 64}


@pytest.mark.parametrize("path", ["../a", "/a", "a/../../b", "first", ""])
def test_a_bad_pin_names_its_line(path):
    with pytest.raises(InputError, match="pins, line 2"):
        parse_pins(f"{'a' * 64}  first\n{'b' * 64}  {path}\n", "pins")


def test_what_a_desktop_leaves_in_a_folder_is_not_pinned(tmp_path):
    for path in ("a.jsonl", ".DS_Store", ".git/HEAD", "sub/Thumbs.db", "__MACOSX/a.jsonl"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text("x")
    assert pin_folder(tmp_path) == f"{sha256(b'x')}  a.jsonl\n"
