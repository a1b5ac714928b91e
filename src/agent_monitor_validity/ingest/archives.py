"""JSON members of a ZIP archive. Python before 3.14 cannot read those packed with Zstandard."""

import io
import json
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from . import limits
from .limits import MIB, Unreadable
from .problems import ReadProblems
from .streams import Damaged, inflate, pieces_of, unzstd

_ZSTANDARD = 93
_NAME_LENGTHS = struct.Struct("<26xHH")


class Archive:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        try:
            # Of members with one name, the last written counts.
            self._members = {info.filename: info for info in zipfile.ZipFile(stream).infolist()}
        except (zipfile.BadZipFile, NotImplementedError, struct.error) as error:
            raise Unreadable(
                f"is a damaged or unfinished archive ({error}). Copy it again."
            ) from error
        self.names = list(self._members)
        sizes = [info.file_size for info in self._members.values()]
        if max(sizes, default=0) > limits.MOST_RECORD_CHARACTERS:
            raise limits.too_large()
        if sum(sizes) > limits.MOST_DECOMPRESSED_BYTES:
            limit = limits.MOST_DECOMPRESSED_BYTES // MIB
            raise Unreadable(f"expands to over {limit:,} MiB, which is the limit. Split it.")

    def json(self, name: str, problems: ReadProblems) -> Any:
        """None for a member that is damaged, which is counted."""
        info, data = self._members[name], bytearray()
        try:
            for piece in self._unpacked(info):
                data += piece
                if len(data) > info.file_size:
                    raise Damaged("it is longer than stated")
            if zlib.crc32(data) != info.CRC:
                raise Damaged("its checksum is wrong")
            return json.loads(data)
        except (ValueError, OSError, RecursionError, struct.error) as error:
            problems.bad(f"{name} cannot be read: {error}")
            return None

    def _unpacked(self, info: zipfile.ZipInfo) -> Iterator[bytes]:
        self._stream.seek(info.header_offset)
        lengths = _NAME_LENGTHS.unpack(self._stream.read(_NAME_LENGTHS.size))
        self._stream.seek(sum(lengths), io.SEEK_CUR)
        size = min(info.compress_size, limits.MOST_RECORD_CHARACTERS)
        packed = pieces_of(io.BytesIO(self._stream.read(size)))
        if info.compress_type == _ZSTANDARD:
            return unzstd(packed)
        if info.compress_type == zipfile.ZIP_DEFLATED:
            return inflate(packed, -15)
        if info.compress_type == zipfile.ZIP_STORED:
            return packed
        raise Damaged(f"compression method {info.compress_type} is not read")
