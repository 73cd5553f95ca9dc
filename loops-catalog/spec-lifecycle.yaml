# The life of a spec. Each state is a folder under factory/specs.
# `reopen` begins a life again after it has ended, so it is no transition.
id: spec-lifecycle
version: 1.0.0
domain: software
description: A spec is grilled, built, checked and accepted.

states:
  - id: inbox
  - id: active
  - id: review
  - id: archive
    isTerminal: true
  - id: dropped
    isTerminal: true
    isError: true

initialState: inbox

transitions:
  - id: dispatch
    from: inbox
    to: active
    allowedActors: &anyone [human, automation, ai-agent, webhook, system]
    guards:
      - id: grilled
        severity: hard
        evaluatedBy: module
        description: The decisions are settled before work starts.
      - id: has-criteria
        severity: hard
        evaluatedBy: module
        description: There is at least one acceptance criterion.
      - id: has-check
        severity: hard
        evaluatedBy: module
        description: There is a check, or the spec says that only a person can judge it.
      - id: dependencies-met
        severity: hard
        evaluatedBy: module
        description: Every spec that it depends on is archived, or green in review when the run stacks.

  - id: dispatch-again
    signal: dispatch
    from: active
    to: active
    allowedActors: *anyone
    guards:
      - &intent-unchanged
        id: intent-unchanged
        severity: hard
        evaluatedBy: module
        description: The grill answers, criteria, constraints, checks, scope and risk are as dispatched.

  - id: review
    from: active
    to: review
    allowedActors: *anyone
    guards: [*intent-unchanged]

  - id: review-again
    signal: review
    from: review
    to: review
    allowedActors: *anyone
    guards: [*intent-unchanged]

  - id: reject
    from: review
    to: active
    allowedActors: *anyone
    guards:
      - &reason-given
        id: reason-given
        severity: hard
        evaluatedBy: module
        description: The act comes with a reason.

  - id: reject-active
    signal: reject
    from: active
    to: active
    allowedActors: *anyone
    guards: [*reason-given]

  - id: archive
    from: review
    to: archive
    allowedActors: &acceptors [human, automation, ai-agent]
    guards: &acceptance
      - *intent-unchanged
      - id: may-accept
        severity: hard
        evaluatedBy: module
        description: High-risk, manual and rejected work, and a flagged or unproven candidate, are accepted by a human.
      - id: scope
        severity: hard
        evaluatedBy: module
        description: Nothing protected has changed, and nothing outside the writable scope.
      - id: checks-green
        severity: hard
        evaluatedBy: module
        description: Every check has a green receipt for exactly this tree and intent.

  - id: archive-active
    signal: archive
    from: active
    to: archive
    allowedActors: *acceptors
    guards: *acceptance

  - id: withdraw
    from: active
    to: inbox
    allowedActors: [human]
    guards: [*reason-given]

  - id: withdraw-in-review
    signal: withdraw
    from: review
    to: inbox
    allowedActors: [human]
    guards: [*reason-given]

  - id: amend
    from: active
    to: active
    allowedActors: [human]
    guards: [*reason-given]

  - id: amend-in-review
    signal: amend
    from: review
    to: review
    allowedActors: [human]
    guards: [*reason-given]

  - id: drop
    from: inbox
    to: dropped
    allowedActors: [human]
    guards: [*reason-given]
  - id: drop-active
    signal: drop
    from: active
    to: dropped
    allowedActors: [human]
    guards: [*reason-given]
  - id: drop-in-review
    signal: drop
    from: review
    to: dropped
    allowedActors: [human]
    guards: [*reason-given]

outcome:
  id: spec_accepted
  description: A change whose checks the factory ran itself is accepted.
  valueUnit: spec
  measurable: true
