{% import "default/parts.typ" as parts %}
= Confirmatory results

{% if confirmatory %}
{% if amended %}
These results follow the plan as it stood at the lock. The amended ones come after them.

{% endif %}
{{ parts.claims(confirmatory, "") }}
{% if not confirmatory.findings %}
The plan registers no confirmatory analysis.
{% endif %}
{% else %}
#pending[
  The verdict on each hypothesis. For each confirmatory class: prevalence, and each detector's
  kappa, misses and false alarms. The human ceiling. The safety classes.
]

{{ design.hypotheses() | place("hypotheses") }}
{% endif %}
{% if amended %}

= Results as amended after unblinding

The plan was changed when results could be seen, so these carry less weight than those above.

{{ parts.claims(amended, "amended-") }}
{% endif %}
