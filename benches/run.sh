# One spec with an instant agent and check, on 5,000 files, against a script with the same three checkouts and commit.
awk 'BEGIN {
  for (n = 0; n < 5000; n++) {
    folder = "src/part" int(n / 50)
    if (n % 50 == 0) system("mkdir -p " folder)
    file = folder "/file" n ".txt"
    for (line = 1; line <= 40; line++) print "line " line " of file " n ", with a few more words to fill it out" > file
    close(file)
  }
}'
git init -q -b main
loop-factory init > /dev/null 2>&1
printf -- '---\nid: a\nrisk: low\ngrill: completed\nverification: test -f done\n---\n# Acceptance Criteria\n- Done.\n' \
  > factory/specs/inbox/a.md
git add . && git commit -qm start

cat > ../floor.sh <<'FLOOR'
set -e
git clone -q --shared . ../agent
(cd ../agent && touch done && git add -A && git commit -qm work && git push -q origin HEAD:refs/heads/loop-factory/a)
git clone -q --shared -b loop-factory/a . ../candidate && (cd ../candidate && test -f done)
git clone -q --shared . ../base && (cd ../base && ! test -f done)
rm -rf ../agent ../candidate ../base
FLOOR
again='git update-ref -d refs/heads/loop-factory/a; git clean -fdq; git checkout -q .'
hyperfine --warmup 1 --runs 10 --prepare "$again" "sh ../floor.sh" "loop-factory run a --agent-command 'touch done'"
test "$(loop-factory runs show --json | grep -c '"status":"proven"')" -eq 1
