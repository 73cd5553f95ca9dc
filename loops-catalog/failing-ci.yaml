id: failing-ci
title: Mend failing CI
description: Find why the build is red, and fix that cause.
trigger: event
max_iterations: 5
check: "{{ test_command }}"
exit_condition: The check passes, with no test skipped, deleted or loosened.
first_step: Run the check, and read the first failure in full.
