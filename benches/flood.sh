# Peak memory of a run whose agent and check each print 500 MB, against a run in which they print nothing.
git init -q -b main
loop-factory init > /dev/null 2>&1
git add . && git commit -qm start
number=0
for flood in true 'yes "$(seq -s " " 40)" | head -c 500000000' 'head -c 500000000 /dev/zero'; do
  number=$((number + 1))
  loop-factory new "s$number" --criterion Done --verify "test -f done && { $flood; }" > /dev/null 2>&1
  /usr/bin/time -f "%M kB at most, with: $flood" -o ../peak \
    loop-factory run "s$number" --waive grilled --reason benchmark --agent-command "$flood; touch done" > /dev/null 2>&1
  cat ../peak
done
