import pytest
from support.flow import copy_at


@pytest.fixture
def study_at(built_once, tmp_path):
    """`study_at("drawn")` is the small rehearsal of support.flow at that stage."""
    return lambda stage: copy_at(stage, built_once, tmp_path)
