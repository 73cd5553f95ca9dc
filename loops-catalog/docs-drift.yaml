id: docs-drift
title: Catch docs drift
description: Find where the docs no longer match the code, and correct the docs.
trigger: interval
max_iterations: 5
check: "{{ test_command }}"
exit_condition: Every command, option and example in the docs works as written.
first_step: List the code that changed since the docs last did, with `git log --stat`.
