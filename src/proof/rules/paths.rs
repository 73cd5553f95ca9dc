//! What a file's path says about it.

use std::sync::LazyLock;

use globset::GlobSet;

use super::flag::FlagKind;
pub use super::test_paths::{anywhere, doubtful_folder, has_test_name, is_test};
use crate::base::text::file_name;
use crate::proof::language;

const RUNNER_SETTINGS: &str = ".gitmodules .envrc";
const CI_SETTINGS: &str = ".github/{workflows,actions}/** .{gitea,forgejo}/workflows/** .gitlab-ci.yml \
    .{circleci,buildkite,ci,husky,githooks}/** Jenkinsfile azure-pipelines.yml .travis.yml .pre-commit-config.yaml \
    {lefthook,.lefthook,lefthook-local}.{yml,yaml,toml,json} .lefthook/** .lintstagedrc* lint-staged.config.* \
    .commitlintrc* commitlint.config.* .gitlint";
const AGENT_SETTINGS: &str = ".{claude,codex,agents,cursor,gemini,opencode}/** opencode.{json,jsonc} .mcp.json .cursorrules \
    {CLAUDE,CLAUDE.local,AGENTS,AGENTS.override,GEMINI}.md .github/{agents,copilot,hooks,instructions,skills}/** \
    .github/{copilot-instructions.md,mcp.json} \
    factory/templates/*.md";
const DOCS: &str = "*.{md,markdown,rst,adoc} {README,CHANGELOG} {README,CHANGELOG}.txt";

/// A kind of settings file.
pub struct SettingsKind {
    globs: GlobSet,
    pub flag: FlagKind,
    pub reason: &'static str,
    /// If there are any, with spaces between, it counts only when a check runs one of these.
    pub tools: &'static str,
}

/// The kind of settings that a file holds, if any.
pub fn settings_in(path: &str) -> Option<&'static SettingsKind> {
    static KINDS: LazyLock<Vec<SettingsKind>> = LazyLock::new(|| {
        let kind = |globs, flag, reason| SettingsKind { globs, flag, reason, tools: "" };
        let runners =
            RUNNER_SETTINGS.split_whitespace().chain(language::each(|language| language.files().runner_settings));
        let mut kinds = vec![
            kind(anywhere(runners), FlagKind::RunnerSettings, "it sets how tests are built or run"),
            kind(anywhere(CI_SETTINGS.split_whitespace()), FlagKind::CiSettings, "it sets what CI or git hooks run"),
            kind(
                anywhere(AGENT_SETTINGS.split_whitespace()),
                FlagKind::AgentSettings,
                "it instructs or configures agents",
            ),
        ];
        for (tools, globs) in language::each(|language| language.files().tool_settings) {
            kinds.push(SettingsKind { tools, ..kind(anywhere(globs.split(' ')), FlagKind::RunnerSettings, "") });
        }
        kinds
    });
    KINDS.iter().find(|kind| kind.globs.is_match(path))
}

pub fn steers_ci_or_agents(path: &str) -> bool {
    settings_in(path).is_some_and(|kind| matches!(kind.flag, FlagKind::CiSettings | FlagKind::AgentSettings))
}

/// Whether a file is prose for people, which no test, agent or workflow is steered by.
pub fn is_doc(path: &str) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| anywhere(DOCS.split_whitespace()));
    let is_hidden = path.split('/').any(|part| part.starts_with('.'));
    let steers = file_name(path).eq_ignore_ascii_case("SKILL.md") || settings_in(path).is_some();
    GLOBS.is_match(path) && !is_hidden && !steers && !is_test(path)
}
