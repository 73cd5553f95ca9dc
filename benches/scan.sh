# `scan --all --json` on 10,000 specs of about 2.5 kB, a quarter in each state, against reading the same files.
loop-factory init > /dev/null 2>&1
awk 'BEGIN {
  split("inbox active review archive", states)
  split("Owner,Problem,Out of scope,Review failure,Riskiest assumption,Smallest acceptable", topics, ",")
  words = "the `export` command keeps **every** row in order, and reports a row that it cannot read"
  for (n = 1; n <= 10000; n++) {
    file = "factory/specs/" states[n % 4 + 1] "/" n "-change.md"
    print "---\nid: change-" n "\ntitle: Change number " n "\nagent: any\nrisk: medium\ngrill: completed" > file
    if (n % 5 == 0) print "depends_on: [change-" n - 1 "]" > file
    print "verification:\n  - cargo test --test change_" n "\n  - git diff --check\n---\n\n# Grill Gate\n" > file
    for (i = 1; i <= 6; i++) print "- " topics[i] ": " words "." > file
    print "\n# Context\n" > file
    for (i = 1; i <= 8; i++) print words "," > file
    print "\n# Acceptance Criteria\n" > file
    for (i = 1; i <= 8; i++) print "- [ ] In case " i ", " words "." > file
    print "\n# Constraints\n\n- " words ".\n\n# Review Notes\n\n" words "." > file
    close(file)
  }
}'
test "$(loop-factory scan --all --json | grep -o '"state"' | wc -l)" -eq 10000
hyperfine --warmup 3 --runs 30 "find factory/specs -name '*.md' | xargs cat" "loop-factory scan --all --json"
