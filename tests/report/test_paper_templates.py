"""What an author can write in a section, and what happens when it is wrong."""

import shutil
import subprocess
from dataclasses import replace

import pytest
from support.paper import only, pages

from agent_monitor_validity.errors import InputError
from agent_monitor_validity.report.paper import latex
from agent_monitor_validity.report.paper.build import build
from agent_monitor_validity.stats.estimate import undefined
from agent_monitor_validity.study.folder import Study
from agent_monitor_validity.study.publication.summary import full_summary

AWKWARD = r'#read("x") *a* _b_ $c$ @d <e> ] \ // {{ 7 }} 5% & ~^ \input{f}'
BOARD = '{% set found = confirmatory.board("validity") %}'


@pytest.fixture(scope="module")
def summary(finished_demo):
    return full_summary(Study(finished_demo), "paper")


def with_first_row(summary, **changes):
    results = summary.confirmatory.model_copy(deep=True)
    results.results[0] = results.results[0].model_copy(update=changes)
    return replace(summary, confirmatory=results)


def test_users_text_stays_text_in_prose_tables_and_figures(summary):
    changed = with_first_row(summary, detector=AWKWARD)
    prose = pages(only(changed, BOARD + "{{ found.rows[0].detector }}(after)").pdf)
    assert prose.say(AWKWARD + "(after)")
    exhibits = '{{ tables.validity(found) | place("t") }}{{ plots.agreement(found) | place("f") }}'
    paper = only(changed, BOARD + exhibits)
    assert pages(paper.pdf).say(AWKWARD)
    assert pages(paper.generated["generated/figures/f.pdf"]).say(AWKWARD[:30])
    assert rb"5\% \& \textasciitilde{}" in paper.generated["generated/tables/t.tex"]
    assert rb"\input" not in paper.generated["generated/tables/t.tex"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_prints_the_same_numbers_and_text(summary, tmp_path):
    changed = with_first_row(summary, detector=AWKWARD)
    text = '{{ tables.validity(found) | place("t") }}{{ plots.agreement(found) | place("f") }}'
    for name, data in only(changed, BOARD + text).generated.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    (tmp_path / "venue.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,tabularx,graphicx}\input{generated/numbers}"
        r"\begin{document}It is \amv{confirmatory/validity/any_failure/hybrid/kappa}."
        r"\input{generated/tables/t}\input{generated/figures/f}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "venue"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    hybrid = next(row for row in summary.confirmatory.results if row.detector == "hybrid")
    printed = pages(tmp_path / "venue.pdf")
    assert printed.say(f"It is {hybrid.kappa.estimate:.2f}.") and printed.say("input{f}")


def test_names_that_give_one_key_keep_their_own_numbers():
    defined = latex.macros({}, {"a b": "1", "a+b": "2"}, "")
    assert r"\amvset{a-b}{1}" in defined and r"\amvset{a-b-2}{2}" in defined


def test_an_undefined_kappa_is_a_word_everywhere(summary):
    changed = with_first_row(summary, kappa=undefined("one class"))
    text = "Is {{ found.rows[0].kappa }}; all {{ found.rows | map(attribute='kappa') | spread }}."
    paper = only(changed, BOARD + text + '{{ plots.agreement(found) | place("f") }}')
    assert pages(paper.pdf).say("Is undefined; all undefined.")
    assert pages(paper.generated["generated/figures/f.pdf"]).say("undefined")
    assert b"tool_errors/kappa}{undefined}" in paper.generated["generated/numbers.tex"]


def test_a_number_in_prose_can_be_exported(summary):
    paper = only(summary, 'Of {{ 1200 | export("mine") }}, {{ holds(2 > 1) }} all.')
    assert pages(paper.pdf).say("Of 1,200, all.")
    assert rb"\amvset{mine}{1,200}" in paper.generated["generated/numbers.tex"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n{{ holds(true, 1 > 2) }}", "line 2: the results no longer bear out"),
        ("\n\n{{ kapa }}", "line 3: 'kapa' is undefined"),
        ("\n{% if %}", "line 2: Expected an expression"),
        ('{{ confirmatory.board("nope") }}', 'line 1: the confirmatory results have no "nope"'),
        (BOARD + '{{ found.row("nope") }}', 'line 1: .* have no row for "nope"'),
        (BOARD + "{{ found.rows[0].mrr }}", "line 1: .* no number or text"),
        ('{{ design.flow() | place("../up") }}', "line 1: the name"),
        ('{{ design.flow() | place("a") }}' * 2, "line 1: two tables or figures"),
        ('{{ 1 | export("a") }}{{ 2 | export("a") }}', "line 1: two different numbers"),
        ("{{ manifest.__class__ }}", "line 1: .*unsafe"),
        ("See @nothing.", 'typst says: label `<nothing>` does not exist.*near "See @nothing."'),
        ('#read("../../secret")', "typst says"),
    ],
)
def test_a_mistake_names_its_section_and_place(summary, text, message):
    with pytest.raises(InputError, match=f"^paper/sections/mine.typ[,:] {message}"):
        only(summary, '{{ section("mine") }}', mine=text)


def test_a_table_too_tall_to_float_is_refused_and_not_clipped(summary):
    text = '{{ tables.validity(*(confirmatory.findings * 5)) | place("t", floats=true) }}'
    with pytest.raises(InputError, match="too tall to float"):
        only(summary, text)


def test_typed_numbers_and_stray_sections_are_warned_of(summary):
    text = 'GPT-5.2, arXiv:2503.13657, {{ "33%" }} #box(width: 80%)#h(0.5em)\nIt is 0.61, or 24%.'
    warnings = only(summary, text, intorduction="").warnings
    assert [warning.split(" is ")[0] for warning in warnings] == [
        "paper/sections/outline.typ, line 2: 0.61",
        "paper/sections/outline.typ, line 2: 24%",
        "paper/sections/intorduction.typ:",
    ]


def test_text_that_no_font_has_is_warned_of(summary):
    assert not only(summary, "Stańczak, Ελένη, Юлия").warnings
    assert only(summary, "By 王").warnings[0].startswith("王 may print as boxes")


def test_an_author_can_extend_a_section_and_cite(summary):
    draft = replace(summary, confirmatory=None, exploratory=None)
    own = {"data.typ": '{% include "default/data.typ" %}\nOur own words @work.'}
    entry = b"@misc{work, title={An invented work}, author={Kim Lee}, year={2020}}"
    printed = pages(build(draft, own, {"references.bib": entry}).pdf)
    assert printed.say("The pool holds") and printed.say("Our own words [1].")
    assert printed.say("An invented work")
