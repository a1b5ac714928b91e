format: amv.study
version: 1
title: Demo study
kind: rehearsal
prior_exposure: Every trace, rater and judge here is simulated, by the same authors as the detectors.
codebook: codebook/v0.yaml

sources:
  - name: scripted
    title: Scripted agent
    adapter: traces
    credit: Runs of this project's scripted agent, some of them standing in for natural runs.
    licence: Apache-2.0
    terms: full

sampling:
  size: 180
  beacon: {at: 2026-01-05T12:00:00Z}
  length_bands: [1, 1, 2]
  quotas:
    - {name: safety, where: {subset: [safety]}, size: 30}
    - {name: synthetic, where: {origin: [synthetic]}, size: 40}
  max_per_task: 2
  min_natural_share: 0.7
  core_share: 0.5

roster:
  raters:
    - {name: simulated-a, workstream: statistics, lead: true}
    - {name: simulated-b, workstream: detectors}
    - {name: simulated-c, workstream: data}
  mentor: simulated-mentor
  hours_per_week: 4
  schedule: {starts: 2025-12-15}
pilot: {size: 20}
descope: {size: 140, below: 0.5, keep: [safety]}

detectors:
  - {name: tool_errors, title: Tool errors, about: Alarms when any call fails.}
  - name: repeated_calls
    title: Repeated calls
    about: Alarms when one tool gets the same input three times.
  - name: stall
    title: Stall
    about: Alarms when three calls in a row return nothing new.
  - name: simulated-judge
    title: Simulated judge
    about: Stands in for a language model. It gives the script's own answer, with random mistakes.
    use: recorded
  - name: hybrid
    title: Hybrid
    about: Alarms when the judge or any of the three rules does.
    options: {heuristics: [tool_errors, repeated_calls, stall], judge: simulated-judge, rule: either}

boards:
  - name: validity
    title: scripted runs
    question: Does each detector agree with the raters about which runs failed, and how?
    reference: simulated
    detectors: [tool_errors, repeated_calls, stall, simulated-judge, hybrid]
    confirmatory: {top_classes: 2, intervals_only: [unsafe_tool_use]}

hypotheses:
  - {id: H1, claim: Kappa on any failure is above 0.4., board: validity, labels: [any_failure], above: 0.4}
  - id: H2
    claim: The judge beats length alone.
    board: validity
    detectors: [simulated-judge]
    versus: length
    above: 0

intervals: {method: guarded_bootstrap, draws: 2000}
