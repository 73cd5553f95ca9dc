owner: Who decides when a question about this comes up?
problem: Whose problem does this solve, and why now?
out_of_scope: What is out of scope?
review_failure: What would make it fail review?
riskiest_assumption: Which assumption is the riskiest?
smallest_acceptable: What is the smallest version that you would accept?
criterion: What must be true when it is done? Give one criterion at a time.
check: Which shell command passes only when it is done? Say `manual` if only a person can judge.
standing: Are these right?
plan: Write these specs?
change: What should change in the plan?
