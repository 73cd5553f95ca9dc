- say: A tiny project in a temporary repository. The agent in this demo is scripted; everything else is real.
  run: loop-factory init > /dev/null && git add . && git commit -qm "Add slug.sh"
- say: A rough idea becomes a spec, with a check.
  run: |
    loop-factory new "Clean slugs" --risk low --verify "sh test.sh" \
        --criterion "A slug has no capitals and no punctuation"
- say: The grill settles the decisions first. At a terminal it asks one question at a time.
  run: |
    loop-factory grill clean-slugs \
        --answer owner="The web team" \
        --answer problem="Shared links break on commas" \
        --answer out_of_scope="Accented letters" \
        --answer review_failure="Changing a slug that is already clean" \
        --answer riskiest_assumption="Nothing relies on capitals in slugs" \
        --answer smallest_acceptable="ASCII titles"
- say: The agent works, and says that it is done.
  run: loop-factory dispatch --execute --agent-command "sh scripted-agent.sh"
- say: It is not. The factory runs the check itself, and refuses.
  run: loop-factory archive clean-slugs --accepted
  exit: 3
- say: The work goes back with the reason, and the agent tries again.
  run: |
    loop-factory reject clean-slugs --reason "$(sh test.sh)" &&
        loop-factory dispatch clean-slugs --execute --agent-command "sh scripted-agent.sh"
- say: This time the claim is true.
  run: loop-factory verify clean-slugs && loop-factory review clean-slugs && loop-factory archive clean-slugs --accepted
- say: The trace keeps all of it.
  run: loop-factory log clean-slugs
