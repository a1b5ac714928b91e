"""Text as a set of words, several times faster than a regular expression finds them."""

_FOLDED = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)


def words_of(text: str, encoding: str = "utf-8") -> list[bytes]:
    r"""Runs of letters and digits, in lower case. A line end escaped in JSON parts words too.

    In "ascii", any other character parts words, as is needed in a script written without spaces.

    >>> words_of(r'{"Seat": "row_12\nAisle"}')
    [b'seat', b'row', b'12', b'aisle']
    """
    data = text.encode(encoding, "replace")
    if "\\" in text:
        data = data.replace(b"\\n", b" ").replace(b"\\t", b" ")
    return data.translate(_FOLDED).split()


def overlap(one: set[bytes], other: set[bytes]) -> float:
    """Jaccard's index. Two empty sets are alike."""
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if one or other else 1.0


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())
