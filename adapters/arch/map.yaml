# Which loops exist, what they touch and when they run. `loop-factory arch lint` checks it.
id: {{ id }}
name: {{ name }}

systems:
  - id: code
    name: Code
    description: This repository's source and tests
  - id: docs
    name: Docs
    description: Its README and manual
  - id: inbox
    name: Spec inbox
    description: Work that waits for the grill, in factory/specs/inbox
  - id: archive
    name: Accepted specs
    description: What was promised, in factory/specs/archive

# Give each loop an owner, and a trigger such as "0 6 * * 1" or pull_request.merged.
loops:
  - id: find-work
    name: Find work
    description: Turns failing tests and broken promises into specs.
    trigger: manual
    observe: [code, archive]
    act: [inbox]
    prompt: >
      Run the tests, and compare the accepted specs' criteria with the code. File a spec for each real fault that you
      find. Change no file.

  - id: backprop
    name: Keep the docs true
    description: Brings the docs in line with what was built.
    trigger: manual
    observe: [code, archive]
    act: [docs]
    prompt: >
      Compare the docs with the code and the latest accepted specs, and correct the docs. Change no code and no spec.
