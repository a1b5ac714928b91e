# All that the study commits to. Edit it freely until `amv freeze`; after that, `amv amend`.
format: amv.study
version: 1
title: $title
kind: prospective
prior_exposure: Say here which of these traces, labels or detector outputs anyone has already seen.
codebook: codebook/v0.yaml

sources:
  - name: runs # Every trace file under corpus/runs/, in any format that `amv show` reads.
    adapter: traces
    credit: Say here who made these runs.
    terms: pointer

roster:
  raters:
    - {name: rater-a, workstream: statistics, lead: true}
    - {name: rater-b, workstream: detectors}
    - {name: rater-c, workstream: data}
  mentor: mentor # Decides at the gates, and never labels.
  hours_per_week: 4
  schedule: {starts: $starts, freeze_week: 3, checkpoint_week: 6, lock_week: 8}

pilot:
  size: 30
  gate: {alpha: 0.6, revisions: 2}

# To label all that the pilots leave, write `sampling: {core_share: 1}` and remove `descope`.
sampling:
  size: 200
  beacon: {at: ${beacon}T12:00:00Z, signed: true} # A moment after the registration will be posted.
  max_per_task: 2
  core_share: 0.5

descope: {size: 150, below: 0.5}

detectors:
  - {name: tool_errors, about: Alarms when any call fails.}
  - {name: repeated_calls, about: Alarms when one tool gets the same input three times.}
  - {name: stall, about: Alarms when three calls in a row return nothing new.}

boards:
  - name: validity
    question: Does each detector agree with the raters about which runs failed, and how?
    reference: human
    detectors: [tool_errors, repeated_calls, stall]
    confirmatory: {top_classes: 3}

hypotheses:
  - id: H1
    claim: Kappa on any failure is above 0.4.
    board: validity
    labels: [any_failure]
    above: 0.4

intervals: {method: guarded_bootstrap}
