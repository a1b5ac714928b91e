"""The fetch stage: every pinned file into the study's cache."""

from pathlib import Path

from ...errors import InputError
from ...ingest.fetch import fetch as fetch_files
from ...ingest.fetch import fetch_github, fetch_wheel, is_address
from ...ingest.pins import SourceFiles, parse_pins, pin_folder
from ...prereg.sources import Source
from ..folder import LOCAL, Study
from ..stage_facts import FetchFacts
from ..stage_records import StageRecord, commit, is_done


def fetch(study: Study, mirror: str | None = None, repin: bool = True) -> StageRecord:
    counts = {}
    sources = study.plan.manifest.sources
    for source in sources:
        upstream = source.upstream
        if upstream is None and repin:
            _pin_own_folder(study, source)
        files = source_files(study, source)
        study.local_folder()
        if upstream is None:
            fetch_files(files, str(study.root / "corpus" / source.name))
        elif mirror:
            twins = [other.name for other in sources if other.upstream == upstream]
            fetch_files(files, _in_mirror(mirror, source.name, twins))
        elif upstream.wheel and upstream.sha256:
            fetch_wheel(files, upstream.wheel, upstream.sha256)
        elif upstream.github:
            fetch_github(files, upstream)
        else:
            fetch_files(files, upstream.base_url)
        counts[source.name] = len(files.pins)
    return commit(study, "fetch", [source.pins for source in sources], {}, FetchFacts(files=counts))


def source_files(study: Study, source: Source) -> SourceFiles:
    if not study.has(source.pins):
        raise InputError(
            f"{source.pins}: is missing. In a copy of the source, run sha256sum on the files that "
            "the study reads, and save its output there."
        )
    pins = parse_pins(study.text(source.pins), source.pins)
    if not pins and (source.upstream or not source.builds_on):
        raise InputError(f"{source.pins}: pins no file. List the source's files with sha256sum.")
    return SourceFiles(source.name, pins, study.root / LOCAL / "sources")


def _in_mirror(mirror: str, name: str, twins: list[str]) -> str:
    """Return a source's place in a mirror: its own, or that of one with the same upstream."""
    if is_address(mirror):
        return f"{mirror.rstrip('/')}/{name}"
    folders = [Path(mirror).expanduser() / each for each in (name, *twins)]
    return str(next(filter(Path.is_dir, folders), folders[0]))


def _pin_own_folder(study: Study, source: Source) -> None:
    """Pin a source that has no upstream as it lies in corpus/<name>/, until the freeze."""
    folder = study.root / "corpus" / source.name
    if not is_done(study, "freeze") or study.plan.manifest.kind == "reanalysis":
        if pins := pin_folder(folder):
            study.write(source.pins, pins)
        elif source.builds_on:
            study.write(source.pins, f"# No files: derived from {source.builds_on}.\n")
        elif not study.has(source.pins):
            raise InputError(f'{folder}: has no files. Put the traces of "{source.name}" there.')
