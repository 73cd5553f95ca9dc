id: active-spec-verify
title: Get active specs to green
description: Work on each active spec until the factory's own run of its checks passes.
trigger: interval
max_iterations: 8
check: loop-factory check
exit_condition: Every active spec is in review with green checks, or has its obstacle written under Review Notes.
first_step: Run `loop-factory scan --state active`, then `loop-factory verify ID` on the first one.
