id: flaky-tests
title: Steady a flaky test
description: Make a test that fails now and then give the same result every time.
trigger: manual
max_iterations: 6
check: "for run in 1 2 3 4 5 6 7 8 9 10; do {{ test_command }} || exit 1; done"
exit_condition: Ten runs in a row pass, and you can name the cause that you removed.
first_step: Run the suite until it fails, and note which test it was and how often.
