id: spec-grill-gate
title: Grill the inbox
description: Settle each inbox spec's decisions with a person before any work starts.
trigger: manual
max_iterations: 10
check: loop-factory check
exit_condition: Every inbox spec is grilled, or waits for an answer that only a person can give.
first_step: Run `loop-factory scan --state inbox`, and take the first spec that is not grilled.
