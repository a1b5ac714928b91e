{% from "shared.typ" import runs, steps, success, blamed_step %}
{% set web = exploratory.findings | selectattr("board.name", "eq", "web-raters") | list %}
{% set ordinal = exploratory.board("web-raters-ordinal") %}
{% set teams = exploratory.findings | selectattr("board.name", "eq", "two-teams") | list %}
{% set side_effect = exploratory.board("web-raters", "side_effect").raters %}
{% set looping = exploratory.board("web-raters", "looping").raters %}
{% set blame = exploratory.board("localisation") %}
{% set recorded = manifest.detectors | selectattr("use", "eq", "recorded") | map(attribute="name") | list %}
{% set blamers = blame.detectors | selectattr("detector", "in", recorded) | list %}
= How well people agree (exploratory) <people>

Some traces carry more than one person's label (@raters). AgentRewardBench's annotators @lu2025 rated
{{ looping.n }} runs of web agents twice. Alpha is {{ success.alpha }} for success and
{{ looping.alpha }} for looping.
{{ holds(side_effect.raw_agreement.estimate > [success.raw_agreement.estimate, looping.raw_agreement.estimate] | max,
  side_effect.alpha.estimate < [success.alpha.estimate, looping.alpha.estimate] | min) }}
Raw agreement misleads about people too. Of these three questions, side effects have the highest raw
agreement, {{ side_effect.raw_agreement | percent }}, and the lowest alpha, {{ side_effect.alpha }},
with only {{ side_effect.marked }} runs flagged. For optimality, alpha is
{{ exploratory.board("web-raters", "optimality").raters.alpha | point }} if every disagreement counts
alike, and {{ ordinal.raters.alpha | point }} if near misses count for less.

{{ holds(blamed_step.alpha.high < success.alpha.low) }}
Blame seems harder to agree on. The teams of Who&When @zhang2025 and AgentRx @barke2026 each named the decisive step of the
same {{ blamed_step.n }} failed runs, under different codebooks, and chose the same step in
{{ blamed_step.raw_agreement | percent_interval }}, an alpha of {{ blamed_step.alpha }}. On
{{ blame.label.n }} other Who&When runs, {{ blamers | length }} recorded judges name the labelled step
in {{ blamers | map(attribute="raw_agreement") | spread(as_percent=true) }}, and always naming step
{{ blame.constant.answers }} does so in {{ blame.constant.raw_agreement | percent }}.

{{ holds(not runs.agreement, not steps.agreement, not blame.agreement) }}
These figures are no ceiling for the judges. That would need two people's labels on the very traces
that the judges read, which our sources lack.

{{ tables.reliability(*(web + [ordinal] + teams)) | place("raters") }}
