id: independent-review-gate
title: Review with fresh eyes
description: Judge finished work against its criteria, as someone who did not write it.
trigger: event
max_iterations: 3
check: loop-factory check
exit_condition: Every spec in review has a verdict on each criterion, and a recommendation for a person.
first_step: Run `loop-factory scan --state review`, then `loop-factory review ID`, and read the prompt that it writes.
