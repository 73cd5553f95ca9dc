id: backprop-spec-sync
title: Sync specs and docs with the code
description: After work is accepted, write what it taught into the docs and the specs' notes.
trigger: event
max_iterations: 3
check: loop-factory check
exit_condition: The docs and the specs' notes describe what was built, and no intent has changed.
first_step: Run `loop-factory backprop`, and follow the prompt that it writes.
