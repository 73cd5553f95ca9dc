id: dependency-updates
title: Update dependencies
description: Bring dependencies up to date, a few at a time, keeping the suite green.
trigger: interval
max_iterations: 10
check: "{{ test_command }}"
exit_condition: Every update that needs no decision is in, and the check passes.
first_step: List the outdated dependencies with the project's package manager, security fixes first.
