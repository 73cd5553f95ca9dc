# `hook` on a queue of 10,000 open specs, against `/bin/true` plus one `git rev-parse`.
git init -q -b main
loop-factory init > /dev/null 2>&1
awk 'BEGIN {
  split("inbox active review", states)
  for (n = 1; n <= 10000; n++) {
    file = "factory/specs/" states[n % 3 + 1] "/s" n ".md"
    print "---\nid: s" n "\ngrill: completed\nverification: test -f done\n---\n# Acceptance Criteria\n- Done.\n# Review Notes" > file
    close(file)
  }
}'
CLAUDE_CODE_SESSION_ID=taker loop-factory dispatch s3 --stage > /dev/null 2>&1
event() { printf '{"session_id": "%s", "cwd": "%s", "hook_event_name": "%s"%s}' "$2" "$PWD" "$3" "${4:-}" > "../$1"; }
event start other SessionStart
event stop other Stop
event before-shell taker PreToolUse ', "tool_name": "Bash", "tool_input": {"command": "cargo test | tail > log"}'
event before-spec-edit taker PreToolUse ', "tool_name": "Edit", "tool_input": {"file_path": "factory/specs/active/s3.md", "old_string": "Done", "new_string": "No"}'
event after-tool taker PostToolUse ', "tool_name": "Bash", "tool_input": {"command": "sleep 60"}, "tool_response": {"stdout": "ok in 0.5s"}'
event after-unwatched other PostToolUse ', "tool_name": "Bash", "tool_input": {"command": "ls"}'
printf '[breaker]\nmax_polls = 100000\n' >> factory/factory.toml
loop-factory hook claude < ../before-spec-edit | grep -q deny

# Each line starts one shell, which is then the first program; the floor starts one program more.
commands=(-n floor "sh -c '/bin/true; exec git rev-parse --git-dir'" -n shell "sh -c :")
for name in start stop before-shell before-spec-edit after-unwatched after-tool; do
  commands+=(-n "$name" "sh -c 'exec loop-factory hook claude < ../$name'")
done
hyperfine -N --warmup 10 --runs 100 --export-csv ../times.csv "${commands[@]}" > /dev/null 2>&1
awk -F, '$1 == "floor" { floor = $2 } $1 == "shell" { shell = $2 }
  NR > 3 { printf "%-17s %.2f times the floor\n", $1, ($2 - shell) / (floor - shell) }' ../times.csv
