//! The files that tell git, the forges and the project's formatters what to make of `factory/`.

use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::paths::ProjectPath;
use crate::config::project;
use crate::config::project::Project;
use crate::host::fs;

/// The files whose words may name a tool that has no settings file of its own.
const MANIFESTS: [&str; 3] = ["package.json", ".pre-commit-config.yaml", "lefthook.yml"];
/// With one of these, ESLint reads specs or records.
const ESLINT_PLUGINS: [&str; 5] =
    ["eslint-plugin-markdown", "eslint-plugin-mdx", "eslint-plugin-json", "@eslint/markdown", "@eslint/json"];
const MAX_BYTES: u64 = 8 * fs::MIB;

pub struct ToolFile {
    pub path: &'static str,
    template: &'static str,
    /// Whether it is a list of rules, to which ours can be added without changing the user's.
    is_a_list: bool,
}

// Settings in the folder itself hold wherever the tool is started, and whichever ignore file it is given.
const ATTRIBUTES: ToolFile = ToolFile { path: "factory/.gitattributes", template: "gitattributes", is_a_list: true };
const PRETTIER: ToolFile =
    ToolFile { path: "factory/.prettierrc", template: "formatters/prettierrc", is_a_list: false };
const BIOME: ToolFile = ToolFile { path: "factory/biome.json", template: "formatters/biome.json", is_a_list: false };
const MARKDOWNLINT: ToolFile =
    ToolFile { path: "factory/.markdownlint.json", template: "formatters/markdownlint.json", is_a_list: false };
const OLD_ESLINT: ToolFile =
    ToolFile { path: "factory/.eslintrc.json", template: "formatters/eslintrc.json", is_a_list: false };
const ESLINT: ToolFile =
    ToolFile { path: "factory/eslint.config.mjs", template: "formatters/eslint.txt", is_a_list: false };
// These are for the ways to run those tools in which they read no settings from a folder.
const PRETTIER_IGNORE: ToolFile = ToolFile { path: ".prettierignore", template: "formatters/ignore", is_a_list: true };
const MARKDOWNLINT_IGNORE: ToolFile =
    ToolFile { path: ".markdownlintignore", template: "formatters/ignore", is_a_list: true };

impl ToolFile {
    /// Those that this project's tools call for.
    pub fn wanted_in(project: &Project) -> Vec<Self> {
        let tools = Tools::around(project);
        let mut wanted = vec![ATTRIBUTES];
        if tools.include("prettier") {
            wanted.push(PRETTIER);
        }
        if tools.are_run_with("prettier", "--config") {
            wanted.push(PRETTIER_IGNORE);
        }
        // Biome takes settings in a folder only below settings of its own.
        if tools.have_settings("biome.json") {
            wanted.push(BIOME);
        }
        if tools.include("markdownlint-cli2") {
            wanted.push(MARKDOWNLINT);
        } else if tools.include("markdownlint") {
            wanted.push(MARKDOWNLINT_IGNORE);
        }
        if ESLINT_PLUGINS.iter().any(|plugin| tools.include(plugin)) {
            wanted.push(if tools.have_settings("eslint.config.") { ESLINT } else { OLD_ESLINT });
        }
        wanted
    }

    /// The paths of all that can be in `factory/`.
    pub fn paths_in_factory() -> [ProjectPath; 6] {
        [ATTRIBUTES, PRETTIER, BIOME, MARKDOWNLINT, OLD_ESLINT, ESLINT].map(|file| ProjectPath::new(file.path))
    }

    pub fn is_in_factory(&self) -> bool {
        self.path.starts_with(project::FACTORY)
    }

    /// Writes it unless it is there, and says whether it did.
    pub fn create(&self, project: &Project) -> Result<bool> {
        fs::create(&project.path(self.path), self.content())
    }

    /// The user's file with the rules of ours that it lacks. `None` if it lacks none.
    pub fn completed(&self, project: &Project) -> Result<Option<Vec<u8>>> {
        if !self.is_a_list {
            return Ok(None);
        }
        let Some(mut present) = project.read_text(self.path, MAX_BYTES)? else { return Ok(None) };
        let missing = missing_paragraphs(&present.content, self.content());
        if missing.is_empty() {
            return Ok(None);
        }
        let end = present.content.len();
        let gap = if present.content.ends_with('\n') || end == 0 { "\n" } else { "\n\n" };
        present.splice(end..end, &format!("{gap}{}\n", missing.join("\n\n")));
        Ok(Some(present.encode()))
    }

    fn content(&self) -> &'static str {
        ADAPTERS.text(&format!("templates/{}", self.template))
    }
}

/// The paragraphs of `ours` that have a rule which `theirs` lacks.
fn missing_paragraphs<'a>(theirs: &str, ours: &'a str) -> Vec<&'a str> {
    // `factory`, `factory/` and `/factory/` all ignore the folder.
    let bare = |rule: &str| crate::base::text::one_line(rule).trim_matches('/').to_owned();
    let present: Vec<String> = theirs.lines().map(bare).collect();
    let is_missing = |line: &str| !line.starts_with('#') && !present.contains(&bare(line));
    ours.trim_end().split("\n\n").filter(|paragraph| paragraph.lines().any(is_missing)).collect()
}

/// What a project's folder, and those above it in its repository, say of the tools that it uses.
#[derive(Default)]
struct Tools {
    file_names: Vec<String>,
    manifests: Vec<String>,
}

impl Tools {
    fn around(project: &Project) -> Self {
        let depth = project.root.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        let mut tools = Self::default();
        for folder in project.root.ancestors().take(depth + 1) {
            tools.file_names.extend(fs::names_in(folder));
            for name in MANIFESTS {
                // The tool itself reports a manifest that cannot be read.
                if let Ok(Some(manifest)) = fs::read_text(&folder.join(name), MAX_BYTES) {
                    tools.manifests.push(manifest.content);
                }
            }
        }
        tools
    }

    fn include(&self, tool: &str) -> bool {
        self.have_settings(tool) || self.manifests.iter().any(|manifest| manifest.contains(tool))
    }

    fn have_settings(&self, start_of_name: &str) -> bool {
        self.file_names.iter().any(|name| name.trim_start_matches('.').starts_with(start_of_name))
    }

    fn are_run_with(&self, tool: &str, option: &str) -> bool {
        let mut commands = self.manifests.iter().flat_map(|manifest| manifest.split(['\n', '&', ';']));
        commands.any(|command| command.split_once(tool).is_some_and(|(_, arguments)| arguments.contains(option)))
    }
}
