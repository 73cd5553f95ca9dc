//! A package's scripts, and the linters that it has settings for.

use serde_json::Value;

use crate::base::shell;
use crate::base::text::{is_among, shell_word};
use crate::proof::language::ProjectFolder;
use crate::proof::language::facts::{Linter, NamedTask};
use crate::proof::language::manifest::Format;

struct Tool {
    program: &'static str,
    /// How the names of its settings files begin, with spaces between.
    files: &'static str,
    /// Its key in `package.json`.
    key: &'static str,
    /// What makes it check, and not write.
    checking: &'static str,
    /// What it is given to check, where no script says.
    operands: &'static str,
}

const TOOLS: [Tool; 4] = [
    Tool { program: "eslint", files: "eslint.config. .eslintrc", key: "eslintConfig", checking: "", operands: "." },
    Tool {
        program: "prettier",
        files: "prettier.config. .prettierrc",
        key: "prettier",
        checking: "--check",
        operands: ".",
    },
    Tool { program: "biome", files: "biome.json", key: "", checking: "", operands: "check ." },
    Tool { program: "tsc", files: "tsconfig.json", key: "", checking: "--noEmit", operands: "" },
];

fn package(folder: &ProjectFolder<'_>) -> Value {
    folder.text("package.json").and_then(|text| Format::Json.parse(&text)).unwrap_or_default()
}

/// The words that run a script, and those that run an installed program.
fn launchers(lockfile: Option<&str>) -> (&'static str, &'static str) {
    match lockfile {
        Some("pnpm-lock.yaml") => ("pnpm run", "pnpm exec"),
        Some("yarn.lock") => ("yarn run", "yarn run"),
        Some("bun.lock" | "bun.lockb") => ("bun run", "bun run"),
        _ => ("npm run", "npx --no-install"),
    }
}

pub fn scripts(folder: &ProjectFolder<'_>, lockfile: Option<&str>) -> Vec<NamedTask> {
    let (run, _) = launchers(lockfile);
    let package = package(folder);
    let names = package["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys());
    names.map(|name| NamedTask { name: name.clone(), line: format!("{run} {}", shell_word(name)) }).collect()
}

pub fn configured(folder: &ProjectFolder<'_>, lockfile: Option<&str>) -> Vec<Linter> {
    let package = package(folder);
    if package.is_null() {
        return Vec::new();
    }
    let (_, exec) = launchers(lockfile);
    let names = folder.names_in(".");
    let mut linters = Vec::new();
    for tool in &TOOLS {
        let has_file = names.iter().any(|name| tool.files.split(' ').any(|start| name.starts_with(start)));
        let in_script = operands_in_writing_script(&package, tool.program);
        if has_file || !package[tool.key].is_null() || in_script.is_some() {
            let words = [exec, tool.program, tool.checking, in_script.as_deref().unwrap_or(tool.operands)];
            let words: Vec<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
            linters.push(Linter::new(tool.program, words.join(" ")));
        }
    }
    linters
}

/// What a script such as `prettier --write src` gives the tool, less the option that makes it write.
fn operands_in_writing_script(package: &Value, program: &str) -> Option<String> {
    let is_writing = |word: &String| is_among("--write --fix", word) || (program == "prettier" && word == "-w");
    let lines = package["scripts"].as_object()?.values().filter_map(Value::as_str);
    let mut commands = lines.flat_map(shell::commands);
    let command = commands.find(|command| command.program() == program && command.words.iter().any(is_writing))?;
    let kept = command.words.iter().skip(1).filter(|word| !is_writing(word));
    Some(kept.map(|word| shell_word(word)).collect::<Vec<_>>().join(" "))
}
