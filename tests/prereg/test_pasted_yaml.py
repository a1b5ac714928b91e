import pytest

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.prereg.sampling import Quota
from agent_monitor_validity.prereg.strict_yaml import parse


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nflag:\xa0b\nsize: 3\n", "line 2: .* no-break space"),
        ("```yaml\nname: a\n```\n", "line 1: .* code fence"),
        ("title: a\xa0b\n\tsize: 3\n", "line 2: .* Indent with spaces"),
    ],
)
def test_what_pasting_left_behind_is_named(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, Quota, "study.yaml")
