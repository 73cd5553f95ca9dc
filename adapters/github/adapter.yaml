at_repository_root: true
files:
  .github/workflows/loop-factory.yml: github/loop-factory.yml
  .github/workflows/loop-factory-run.yml: github/loop-factory-run.yml
  .github/workflows/codex-review.yml: github/codex-review.yml
each_loop:
  path: .github/workflows/arch-{id}.yml
  template: arch/workflow.yml
yours_to_do: >-
  Set the repository variable LOOP_FACTORY_GIT to the git URL that this program installs from. For reviews by Codex, add
  the secret OPENAI_API_KEY. To run specs there, add your agent's key, and let Actions create pull requests.
  With the secret LOOP_FACTORY_TOKEN, those start your other workflows, and may change workflow files.
