{% from "shared.typ" import runs, steps, judges, misses, below_constant, on_autocoderover,
  on_openhands, success, blamed_step, single, stack, trio %}
Monitors of LLM agents are often validated by how often they agree with people. We reanalyse
published labels with statistics that allow for chance. On {{ runs.label.n }} runs, {{ judges }} LLM
judges agree with people about failure
{{ runs.detectors | map(attribute="raw_agreement") | spread(as_percent=true) }} of the time, but
their kappa is {{ runs.detectors | map(attribute="kappa") | spread }}, and they miss
{{ misses | spread(as_percent=true) }} of the failed runs. On {{ steps.label.n }} steps,
{{ below_constant | length }} of them are right less often than a constant answer. On
held-out runs, all the judges combined reach a kappa of {{ stack.kappa | point }}, and the best one
chosen on other runs {{ single.kappa | point }}. But they err together: the best three all miss {{ trio.all_miss | percent }} of failures, where independence
would give {{ (100 * trio.if_independent.estimate) | point(1) }}%. One rule for
repetition has a kappa of {{ on_autocoderover.kappa | point }} on one coding agent and
{{ on_openhands.kappa | point }} on another. People's agreement depends on the question:
Krippendorff's alpha is {{ success.alpha | point }} for whether a web agent succeeded, and
{{ blamed_step.alpha | point }} between two teams for the step that made a run fail. The labels were
public before our plan was frozen, so none of this is a blind test.
