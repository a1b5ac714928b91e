"""No command, flag, Python name, route or JSON key of commit 5b7fbb5 may disappear."""

import json

import pytest
from support import DATA
from support.released_interface import command_names, json_names, python_names, route_names

RELEASED = json.loads((DATA / "released-5b7fbb5.json").read_text())


def test_commands_and_flags():
    assert not set(RELEASED["commands"]) - set(command_names())


def test_python_names_and_arguments():
    assert not set(RELEASED["python"]) - set(python_names())


def test_routes_of_the_labelling_page(stored):
    assert not set(RELEASED["routes"]) - set(route_names(stored))


@pytest.mark.parametrize("verb", RELEASED["json"])
def test_json_keys(amv, stored, verb):
    assert not set(RELEASED["json"][verb]) - json_names(amv, stored, verb)
