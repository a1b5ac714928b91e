"""Bounds on what is read. All lie far above real traces."""

from ..errors import InputError

MIB = 1 << 20
MOST_RECORD_CHARACTERS = 256 * MIB
MOST_DECOMPRESSED_BYTES = 4096 * MIB
# Real traces pack to a tenth or so. Only a bomb expands this many times, and so far.
MOST_EXPANSION, UNCHECKED_EXPANSION_BYTES = 500, 64 * MIB
# Parsed, a value takes up to 70 bytes, however few it took in the file.
MOST_MEMBER_VALUES = 10_000_000
MOST_ARCHIVE_INDEX_BYTES = 16 * MIB
MOST_STEPS = 200_000
MOST_BAD_RECORDS = 10_000


class Unreadable(InputError):
    """Why a file gives no more traces. Whoever catches this adds the file's name."""


def too_large() -> Unreadable:
    return Unreadable(
        f"holds a record or text of over {MOST_RECORD_CHARACTERS // MIB} MiB, which is the limit. "
        "Split it, for example into one trace per line."
    )
