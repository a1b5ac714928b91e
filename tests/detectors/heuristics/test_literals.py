"""Skipping a text that lacks a pattern's words never changes what is found."""

import random
import re

from agent_monitor_validity.detectors.heuristics.literals import searcher

# The Kelvin sign and the long s match "k" and "s" when case is ignored.
LETTERS = "aAbks \n\u212a\u017f"
ATOMS = [*LETTERS, "ab", "Ks", "", ".", "[ab]", "[^a]", r"\b", "^", "$", r"\1"]
SHAPES = [
    *("{}{}", "{}{}", "{}|{}", "({}|{})", "({})?{}", "({})*{}", "({})+?{}", "{}b++{}"),
    *("(?:{}){{0,2}}{}", "(?:{}){{2}}{}", "(?!{}){}", "(?={}){}", "(?<!{}){}", "(?>{}){}"),
    *("(?i:{}){}", "(?-i:{}){}", "(?x:{} ){}", "(a)?(?(1){}|{})"),
]


def pattern_from(draw, depth):
    if not depth or draw.random() < 0.2:
        return draw.choice(ATOMS)
    return draw.choice(SHAPES).format(*(pattern_from(draw, depth - 1) for _ in range(2)))


def test_the_search_agrees_with_re():
    draw, shortened = random.Random(0), 0
    for _ in range(1_000):
        try:
            pattern = re.compile(pattern_from(draw, 3), draw.choice([0, re.I]))
        except re.error:
            continue
        search = searcher(pattern)
        shortened += search != pattern.search
        for _ in range(30):
            text = "".join(draw.choices(LETTERS[: draw.choice([7, 9])], k=draw.randrange(6)))
            assert bool(search(text)) == bool(pattern.search(text)), (pattern, text)
    assert shortened > 200
