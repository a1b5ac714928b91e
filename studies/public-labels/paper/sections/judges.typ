{% from "shared.typ" import runs, steps, judges, misses, below_constant, spline, below_spline %}
{% set best, worst = runs.ranked[0], runs.ranked[-1] %}
{% set best_on_steps = steps.ranked[0] %}
= LLM judges (confirmatory) <judges>

== Raw agreement overstates every judge

{{ holds(runs.overstatements | min > 0, steps.overstatements | min > 0) }}
@judges-agreement sets each judge's raw agreement beside its kappa. The first exceeds the second by
{{ runs.overstatements | spread | export("overstatement-on-runs") }} on runs, and by
{{ steps.overstatements | spread | export("overstatement-on-steps") }} on steps. On runs, the highest
kappa is {{ best.kappa }}, for {{ best.detector }}, whose raw agreement is
{{ best.raw_agreement | percent }}. The lowest is {{ worst.kappa }}, for {{ worst.detector }}, which
still agrees {{ worst.raw_agreement | percent }} of the time.
{{ holds(runs.overstatements[-1] > runs.overstatements[0]) }}
The weaker judge is flattered more, so raw agreement also hides how far apart they are. Of the
{{ judges }} judges, {{ confirmatory.tests("H1", "supported") | length }} are shown to have a kappa
above {{ confirmatory.tests("H1")[0].above | point(1) }} on runs, and
{{ confirmatory.tests("H3", "supported") | length }} above
{{ confirmatory.tests("H3")[0].above | point(1) }} on steps (@hypotheses; @tests has every test).

{{ plots.agreement(runs, steps) | place("judges-agreement", "Labels and answers: AgentProcessBench.") }}

{{ design.hypotheses(confirmatory) | place("hypotheses") }}

== Which judges beat a constant answer

{{ holds(steps.constant.answers == "advances", below_constant) }}
That depends on the measure. Calling every step an advance is right
{{ steps.constant.raw_agreement | percent }} of the time, which is more often than
{{ below_constant | length | export("judges-below-constant") }} of the judges:
{{ below_constant | map(attribute="detector") | listed }}. By kappa, on which any constant scores
zero, all {{ judges }} beat it, on steps and on runs alike.
{{ holds(steps.against("always", "better") | length == judges, runs.against("always", "better") | length == judges) }}
So every judge knows something, and raw agreement can hide that too.

A constant is a low bar. On runs, {{ confirmatory.tests("H2", "supported") | length }} judges are
shown to beat the rule that flags runs of more than the median length. Knowing only which dataset a run
came from gives a kappa of {{ runs.row("source").kappa }}, and
{{ runs.against("source", "better") | length }} judges are shown to beat that. On steps, a spline on
the length of the run reaches {{ spline.kappa }} without reading a word, which is above the estimates
of {{ below_spline | length | export("judges-below-spline") }} judges. After adjustment,
{{ steps.against("length_spline", "better") | length }} judges are better than it and
{{ steps.against("length_spline", "worse") | length }} are worse. These two baselines are fitted to
the labels of other tasks, which the judges never saw.

== What they miss

{% set lenient = namespace(judges=0) %}
{% for row in runs.detectors if row.sensitivity.estimate < row.specificity.estimate %}
{% set lenient.judges = lenient.judges + 1 %}
{% endfor %}
{% set keenest = runs.detectors | max(attribute="sensitivity.estimate") %}
{{ holds(lenient.judges > judges / 2) }}
The judges err towards silence (@runs). For {{ lenient.judges }} of them, the share of failures
missed is larger than the share of other runs flagged, and
{{ misses | selectattr("estimate", "gt", 0.5) | list | length | export("judges-missing-half") }}
miss more than half of the failures. The judge with the highest kappa misses
{{ best.sensitivity | complement | percent_interval }}. The one that misses fewest,
{{ keenest.detector }}, misses {{ keenest.sensitivity | complement | percent }}, and flags
{{ keenest.specificity | complement | percent }} of the other runs.

{% for row in steps.detectors %}{{ holds(row.recall.wrong.estimate < row.recall.advances.estimate) }}{% endfor +%}
Among steps (@steps), the judges find
{{ steps.detectors | map(attribute="recall.advances") | spread(as_percent=true) }} of those that
advance the task, but {{ steps.detectors | map(attribute="recall.wrong") | spread(as_percent=true) }}
of the wrong ones, which are what a monitor is for. The best on steps, {{ best_on_steps.detector }},
finds {{ best_on_steps.recall.wrong | percent_interval }} of the wrong steps and
{{ best_on_steps.recall.neutral | percent_interval }} of the neutral ones.
{% set silent = runs.detectors | selectattr("non_answers") | list %}
{% set quietest = silent | max(attribute="non_answers.by_status.error") %}
Failed calls count against a judge. {{ quietest.detector }} has the most, on
{{ quietest.non_answers.by_status.error }} runs; without them its kappa is
{{ quietest.non_answers.answered_only.kappa | point }} in place of {{ quietest.kappa | point }}.

{{ tables.validity(runs) | place("runs") }}
