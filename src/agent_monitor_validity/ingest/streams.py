"""From bytes to text, a piece at a time: compression and encodings, told by content."""

import codecs
import io
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

from ..files import encoding_of
from . import limits
from .limits import MIB, Unreadable

ZIP = b"PK\x03\x04"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_GZIP = b"\x1f\x8b"
_NOT_ASCII = bytes(range(128, 256))
_PIECE = 256 * 1024
# Zstandard can turn four bytes into 128 KiB, so this many give at most 32 MiB.
_ZSTANDARD_PIECE = 1024


class NotText(Unreadable):
    pass


class Damaged(Unreadable):
    """The compressed stream broke off. What came before it is sound."""


def pieces_of(stream: BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.read, _PIECE), b"")


def text_pieces(pieces: Iterator[bytes]) -> Iterator[str]:
    """Yield the text, decompressed, in the encoding that its first block has."""
    first = next(pieces, b"")
    if first.startswith((_ZSTANDARD, _GZIP)):
        packed = chain([first], pieces)
        pieces = unzstd(packed) if first.startswith(_ZSTANDARD) else inflate(packed, 31)
        first = next(pieces, b"")
    decoder = _decoder(first)
    for piece in chain([first], pieces):
        yield decoder.decode(piece)
    yield decoder.decode(b"", final=True)


def whole_text(pieces: Iterator[str]) -> str:
    text = io.StringIO(newline=None)
    for piece in pieces:
        text.write(piece)
        if text.tell() > limits.MOST_RECORD_CHARACTERS:
            raise limits.too_large()
    return text.getvalue()


def unzstd(pieces: Iterator[bytes]) -> Iterator[bytes]:
    import zstandard

    def unpacked() -> Iterator[tuple[int, bytes]]:
        frame = None
        for piece in pieces:
            for start in range(0, len(piece), _ZSTANDARD_PIECE):
                data = piece[start : start + _ZSTANDARD_PIECE]
                while data:
                    frame = frame or zstandard.ZstdDecompressor().decompressobj()
                    output = frame.decompress(data)
                    rest, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
                    yield len(data) - len(rest), output
                    data = rest
        if frame:
            raise EOFError("it ends too soon")

    return _bounded(unpacked(), zstandard.ZstdError)


def inflate(pieces: Iterator[bytes], window_bits: int) -> Iterator[bytes]:
    def unpacked() -> Iterator[tuple[int, bytes]]:
        member = None
        for data in pieces:
            while data:
                member = member or zlib.decompressobj(window_bits)
                output = member.decompress(data, MIB)
                rest = member.unused_data if member.eof else member.unconsumed_tail
                yield len(data) - len(rest), output
                data, member = rest, None if member.eof else member
        if member:
            yield 0, member.flush()
            if not member.eof:
                raise EOFError("it ends too soon")

    return _bounded(unpacked(), zlib.error)


def _bounded(pieces: Iterator[tuple[int, bytes]], failure: type[Exception]) -> Iterator[bytes]:
    """Each piece comes with the number of packed bytes that it took."""
    packed = total = 0
    try:
        for taken, piece in pieces:
            packed, total = packed + taken, total + len(piece)
            plausible = max(limits.UNCHECKED_EXPANSION_BYTES, packed * limits.MOST_EXPANSION)
            if total > min(limits.MOST_DECOMPRESSED_BYTES, plausible):
                raise Unreadable(
                    f"expands past the limit of {limits.MOST_DECOMPRESSED_BYTES // MIB:,} MiB or "
                    f"{limits.MOST_EXPANSION} times its size. If you trust it, decompress it first."
                )
            if piece:
                yield piece
    except (failure, EOFError) as error:
        raise Damaged(f"its compressed data is damaged ({error}). Copy it again.") from error


def _decoder(head: bytes) -> codecs.IncrementalDecoder:
    if head.startswith(b"\x80"):
        raise NotText(
            "is a pickle, which can run code and is never opened. Export its steps as JSON."
        )
    # A block, or a log that a crash cut short, may end inside a character.
    whole = head.rstrip(_NOT_ASCII)
    encoding = "utf_8" if whole.isascii() else encoding_of(whole)  # Which is slow to import.
    # A crash can also leave zeros at the start of a log whose later lines are sound.
    has_zeros = b"\0" in head[:16] and b'\n{"' not in head
    if not encoding or (has_zeros and encoding != "utf_16"):
        raise NotText("is not text. Give traces as JSON, JSON Lines or text, in UTF-8.")
    return codecs.getincrementaldecoder(encoding.replace("utf_8", "utf_8_sig"))("replace")
