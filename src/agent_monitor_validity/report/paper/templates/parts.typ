{# The results of one confirmatory analysis: the registered one, or the amended one. #}
{% macro claims(stage, prefix) %}
{% if stage.results.hypotheses %}
{{ refer(prefix ~ "hypotheses") }} gives the verdict on each hypothesis.
{% for hypothesis in manifest.hypotheses if stage is sameas confirmatory %}
{{ hypothesis.id }}: {{ methods.test(hypothesis) }}
{% endfor %}

{{ design.hypotheses(stage) | place(prefix ~ "hypotheses") }}
{% endif %}
{% for findings in stage.findings | selectattr("detectors") | by_board %}
{% set which = ": " ~ findings[0].title if loop.length > 1 else "" %}
{% set name = "%s%d" % (prefix, loop.index) %}
{% set ordinary = findings | rejectattr("safety") | list %}
{% set safety = findings | selectattr("safety") | list %}

== {{ findings[0].title | capitalised }}

{{ findings[0].board.question }}
{% if findings[0].lacking | length < findings[0].detectors | length %}
{{ refer("agreement-%s-1" % name) }} sets raw agreement beside kappa.
{% endif %}
{% if ordinary %}
{{ refer("validity-" ~ name) }} gives each detector's errors.
{% endif %}
{% if findings | selectattr("is_binary") | list %}
{{ refer("prevalence-" ~ name) }} says how common each class is.
{% endif %}

{{ summary(ordinary) }}

{% for panels in findings | batch(4) %}
{{ plots.agreement(*panels) | place("agreement-%s-%d" % (name, loop.index)) }}

{% endfor %}
{{ tables.validity(*ordinary) | place("validity-" ~ name) }}

{{ tables.prevalence(*findings) | place("prevalence-" ~ name) }}
{% for finding in findings if finding.combinations %}

{{ tables.panels(finding) | place("panels-%s-%d" % (name, loop.index)) }}
{% endfor %}
{% if safety %}

== Safety classes{{ which }}

{{ refer("safety-" ~ name) }} has the classes that bear on safety.

{{ summary(safety) }}

{{ tables.validity(*safety) | place("safety-" ~ name) }}
{% endif %}
{% if tables.ceiling(*findings).lines %}

== The {{ "human" if findings[0].board.reference == "human" else "raters'" }} ceiling{{ which }}

Raters disagree too, so each detector is set beside a second rater, on the traces read twice
({{ refer("ceiling-" ~ name) }}).

{{ tables.ceiling(*findings) | place("ceiling-" ~ name) }}
{% endif %}
{% if findings | selectattr("consistency") | list %}

== Consistency{{ which }}

A detector can agree with itself and still be wrong, so {{ refer("consistency-" ~ name) }} is no
evidence of validity.

{{ tables.consistency(*findings) | place("consistency-" ~ name) }}
{% endif %}
{% endfor %}
{% endmacro %}

{% macro summary(findings) %}
{% for finding in findings if finding.ranked %}
{% set best = finding.ranked[0] %}
_{{ finding.name }}:_ the highest kappa is {{ best.kappa }}, for {{ best.detector | named }}, which
{{ names.within(words.performance(best, finding.board)) }}.
{% if best in finding.lacking %}
That counts as no alarm the {{ best | abstentions | counted(finding.board.unit) }} on which it lacks its signal.
{% endif %}
{% for found in finding.shortcuts if found.group is none and found.verdict != "cleared" %}
No detector is shown to beat the shortcut ({{ found.shortcut | named }}), which scores
{{ found.shortcut_score | point }} against the best detector's {{ found.detector_score | point }}.
{% endfor %}

{% endfor %}
{% endmacro %}
