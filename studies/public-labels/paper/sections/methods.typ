{% from "shared.typ" import runs, steps, judges %}
= Data and methods

*Sources.* {{ methods.pool }} {{ methods.sample }} @sources credits the people who made and labelled
each source, and says what is weak about it. A _board_ is one question, asked of some traces,
against one reference. Of the {{ manifest.boards | length }} boards,
{{ manifest.boards | selectattr("reference", "eq", "human") | list | length }} have people as their
reference. We say so wherever the reference is something else.

*Judges.* AgentProcessBench @fan2026 holds {{ runs.board.traces }} runs of tool-using agents on
{{ runs.board.tasks }} tasks. Its annotators marked each of {{ steps.label.n }} steps as advancing
the task, neutral or wrong, and gave each run a verdict. We count a run as failed when that verdict
is negative, as it is for {{ runs.label.values.present }}. The same repository records the answers
of {{ judges }} judges, which we score as they stand. @detectors says what every other detector does.

*Statistics.* {{ methods.estimates }} {{ methods.intervals }} {{ methods.missing }}
For the methods themselves, see @cohen1960 @hayes2007 @rubin1981 @korn1998 @holm1979.

*Baselines.* {{ methods.baselines }} We call the best of them a board's _shortcut_.

*Confirmatory and exploratory.* The plan names the {{ manifest.hypotheses | length }} hypotheses of
@hypotheses. {{ methods.inference }} Comparisons with baselines are two-sided, and adjusted by Holm's
method within each board and label. Only the results of @judges are confirmatory,
{{ holds(manifest.boards | selectattr("confirmatory") | map(attribute="name") | list == ["runs", "steps"]) }}and in a reanalysis that word means only that their tests are named in the frozen plan.

{{ design.sources() | place("sources", "A source with no count adds labels or answers to another's traces.") }}
