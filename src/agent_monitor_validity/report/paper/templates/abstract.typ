We measure how well {{ manifest.detectors | rejectattr("repeats") | list | length | counted("failure detector") }}
for LLM agents agree with a reference, once chance is allowed for. {{ methods.kind }}
{% if not confirmatory %}
*Results are pending.*
{% else %}
{% for finding in confirmatory.findings[:1] if finding.ranked %}
{% set best = finding.ranked[0] %}
On the label "{{ finding.name }}" ({{ finding.label.n | counted(finding.board.unit) }}), the
highest kappa is {{ best.kappa }}, for {{ best.detector | named }}, whose raw agreement is
{{ best.raw_agreement | percent }}. A constant answer agrees
{{ finding.constant.raw_agreement | percent }} of the time.
{% endfor %}
{% for stage in [confirmatory, amended] if stage and stage.results.hypotheses %}
{% set tests = stage.results.hypotheses %}
{{ "As registered" if stage is sameas confirmatory else "As amended after unblinding" }}, support is
found in {{ tests | selectattr("verdict", "eq", "supported") | list | length }} of
{{ tests | length | counted("test") }}.
{% if tests | map(attribute="id") | unique | list | length == tests | length %}
{% for test in tests %}
_{{ test.id }} is {{ test.verdict }}_, with {{ methods.statistic(test) }} at {{ test.value }}:
"{{ test.claim }}"
{% endfor %}
{% endif %}
{% endfor %}
{% endif %}
