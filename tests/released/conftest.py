import shutil

import pytest
from support import DATA

ARCHIVE = DATA / "released-5b7fbb5.tar.xz"


@pytest.fixture
def stored(built_once, tmp_path):
    """A copy of the studies, packets, logs, replies, release and calibration of commit 5b7fbb5."""
    unpacked = built_once("released", lambda to: shutil.unpack_archive(ARCHIVE, to, filter="data"))
    return shutil.copytree(unpacked, tmp_path / "stored")
