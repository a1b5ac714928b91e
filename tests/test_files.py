import pytest

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.files import decode
from agent_monitor_validity.ingest.streams import text_pieces

WESTERN = ["id,rater\n1,Søren\n", "n\nZoë “hi” \N{EN DASH} €5\n", "a\n½,°\n", "1,0\n"]
ANY = ["a,b\n试验,1\n", "x\n✓ → ★ ├── │\n", "😀\n"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(text, name) for text in WESTERN + ANY for name in ("utf-8", "utf-8-sig", "utf-16")]
    + [(text, "cp1252") for text in WESTERN],
)
def test_tables_and_traces_read_the_same_text(text, encoding):
    data = text.encode(encoding)
    assert decode(data, "file") == "".join(text_pieces(iter([data]))) == text


def test_a_block_that_ends_inside_a_character_is_still_utf_8():
    data = "café thé".encode()
    assert "".join(text_pieces(iter([data[:-1], data[-1:]]))) == "café thé"


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\x81", "a,b\n".encode("utf-16-le")])
def test_what_is_not_text_is_refused_with_the_remedy(data):
    with pytest.raises(InputError, match=r"a\.csv: is not text .* Save it as UTF-8"):
        decode(data, "a.csv")
