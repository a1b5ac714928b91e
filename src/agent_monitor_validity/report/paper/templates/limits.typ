= Limits

- The estimates describe this pool of traces, and need not carry over to other agents or tasks.
- The reference has errors of its own, which count against a detector that is right.
- The interval method is unpublished.
{% if confirmatory and confirmatory.results.results | selectattr("kappa_percentile") | list %}
  @percentiles gives percentile intervals for comparison.
{% endif %}
{% for finding in (confirmatory.findings if confirmatory else []) | by_board | map("first") if finding.lacking %}
- Some detectors read a signal that many traces do not record. Of the {{ finding.label.n }}
  {{ finding.board.unit }}s ({{ finding.title }}),
  {% for row in finding.lacking %}
  {{ row.detector | named }} {{ "abstains on" if loop.first else "on" }} {{ row | abstentions }}{{ "." if loop.last else "," }}
  {% endfor %}
  The registered figures count each abstention as no alarm, which is no evidence against such a
  detector where its signal is recorded. The tables of errors therefore score it apart, where it answered.
{% endfor %}
{% if study.labelling and study.labelling.editions | length > 1 %}
- Labels were made under {{ study.labelling.editions | length }} editions of the codebook, so a class
  may not mean quite the same throughout.
{% endif %}
{% if study.descoped %}
- The sample was cut, so intervals are wider than planned.
{% endif %}
{% for board in manifest.boards if board.note %}
- {{ names.board(board.name) | capitalised }}: {{ names.within(board.note) }}
{% endfor %}
{% for warning in [confirmatory, amended, exploratory] | select | sum("results.warnings", []) | unique %}
- {{ names.caution(warning) }}
{% endfor %}
