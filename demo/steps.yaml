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
- say: The agent works in a private checkout, and says that it is done. The factory's own check says otherwise.
  run: loop-factory run clean-slugs --agent-command "sh scripted-agent.sh"
- say: The log has both claims, and the failure that went back to the agent between them.
  run: loop-factory runs logs clean-slugs | sed -e '/^\$/d' -e 's/^== [^ ]*/==/'
- say: The second claim was true. The change is proven, since its check is red without it.
  run: loop-factory runs show clean-slugs && loop-factory diff clean-slugs
- say: A person accepts it. One commit holds the code, the spec and the evidence.
  run: loop-factory archive clean-slugs --accepted && git show --stat --format=%B
- say: An agent can also write its own test. This one is green, and red without the change, but only reads the source.
  run: |
    echo 'echo "$1" | cut -c 1-20' > shorten.sh
    echo "grep -qs 'cut -c 1-20' shorten.sh" > test_shorten.sh
- say: So the factory breaks the change on purpose. No test fails, and so nothing is proven.
  run: loop-factory prove --strict --verify "sh test_shorten.sh"
  exit: 3
