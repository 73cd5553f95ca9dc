//! JavaScript and TypeScript, with npm, pnpm, Yarn and Bun, and node:test, Jest, Vitest and Mocha.

mod caches;
mod code;
mod linters;
mod probes;
mod results;
mod scripts;
mod settings;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::facts::{
    Cached, Commands, Files, Interpreter, Linter, NamedTask, Overlooking, PackageScripts, Runners, SandboxNeeds,
    TaskRunner, Tasks, Workplace,
};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::base::shell;
use crate::base::text::is_among;
use crate::host::{env, fs};
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

/// The first that is there names the package manager.
const LOCKFILES: &[&str] =
    &["pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json", "npm-shrinkwrap.json"];

const LINT_STAGED_FILES: &[&str] = &[
    "package.json",
    ".lintstagedrc",
    ".lintstagedrc.json",
    ".lintstagedrc.yml",
    ".lintstagedrc.yaml",
    ".lintstagedrc.js",
    ".lintstagedrc.mjs",
    ".lintstagedrc.cjs",
    "lint-staged.config.js",
    "lint-staged.config.mjs",
    "lint-staged.config.cjs",
];

pub struct JavaScript;

impl Language for JavaScript {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        let package: Value = serde_json::from_str(&folder.text("package.json")?).ok()?;
        let mut commands = commands_by_lockfile(folder).unwrap_or_else(|| commands_without_lockfile(&package));
        // `npm init` writes a test script that always fails.
        let has_script =
            package["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"));
        if !has_script {
            commands.test = folder.has("pnpm-workspace.yaml").then(|| "pnpm --recursive --no-bail test".into());
        }
        Some(commands)
    }

    fn named_tasks(&self, folder: &ProjectFolder<'_>) -> Vec<NamedTask> {
        linters::scripts(folder, lockfile_of(folder))
    }

    fn linters(&self, folder: &ProjectFolder<'_>) -> Vec<Linter> {
        linters::configured(folder, lockfile_of(folder))
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        let settings = ".npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs bunfig.toml";
        is_among("package.json pnpm-workspace.yaml npm-shrinkwrap.json binding.gyp", file_name)
            || is_among(settings, file_name)
            || file_name.ends_with(".patch")
    }

    fn only_installs(&self, command: &shell::Command) -> bool {
        let verb = command.operands().first().copied();
        match command.program() {
            "npm" | "pnpm" | "bun" => verb.is_some_and(|verb| is_among("ci install i", verb)),
            "yarn" => verb.is_none_or(|verb| verb == "install"),
            program => program == "corepack",
        }
    }

    fn installs_from_sources(&self, file_name: &str, text: &str) -> bool {
        if file_name != "package.json" {
            return file_name == "binding.gyp";
        }
        let Ok(package) = serde_json::from_str::<Value>(text) else { return false };
        let hooks = ["preinstall", "install", "postinstall", "prepare", "prepublish"];
        let mut scripts = hooks.iter().filter_map(|hook| package["scripts"][hook].as_str());
        let leaves_sources_alone = |command: &shell::Command| {
            let tools = "husky lefthook simple-git-hooks patch-package only-allow true";
            command.words.iter().take(3).any(|word| is_among(tools, word))
        };
        scripts.any(|script| !shell::commands(script).iter().all(leaves_sources_alone))
    }

    fn copies_sources(&self, file_name: &str, text: &str) -> bool {
        match file_name {
            "package.json" => ["\"file:", "\"injected\""].iter().any(|sign| text.contains(sign)) || has_bare_path(text),
            _ => text.contains("injectWorkspacePackages") || text.contains("inject-workspace-packages"),
        }
    }

    fn manifests(&self) -> &'static [Manifest] {
        settings::MANIFESTS
    }

    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files {
            extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
            test_names: &["*.{cy,e2e,e2e-spec,test-d}.{js,jsx,mjs,cjs,ts,tsx,mts}"],
            test_folders: &["__tests__", "__test__", "__mocks__", "__snapshots__", "__fixtures__", "cypress"],
            runner_settings: &[
                "{jest,vitest,babel,ava}.{config,setup,workspace}.*",
                "karma.conf.*",
                ".{mocha,babel,npm,yarn,c8,nyc}rc*",
                "setupTests.*",
                ".pnpmfile.cjs",
                "bunfig.toml",
                "patches/*+*.patch",
                "node_modules/**",
            ],
            tool_settings: &[
                ("eslint", "eslint.config.* .eslintrc* .eslintignore"),
                ("prettier", "prettier.config.* .prettierrc* .prettierignore .editorconfig"),
                ("biome", "biome.json biome.jsonc"),
                ("oxlint", ".oxlintrc.json"),
                ("vitest vite", "vite.config.*"),
                ("playwright", "playwright.config.*"),
                ("cypress", "cypress.config.*"),
                ("turbo", "turbo.json"),
                ("nx", "nx.json"),
            ],
            ..Files::default()
        }
    }

    fn runners(&self) -> Runners {
        Runners {
            interpreters: &[Interpreter {
                programs: "node nodejs tsx ts-node bun deno",
                valued: "-C --conditions --env-file --test-reporter --test-reporter-destination --test-name-pattern \
                    --tsconfig --config --cwd",
                preloads: "-r --require --import --loader --experimental-loader --preload",
                inline: "-e --eval -p --print",
            }],
            wrappers: &[
                ("vue-tsc", "tsc"),
                ("tsgo", "tsc"),
                ("tsd", "tsc"),
                ("ts-jest", "tsc"),
                ("ts-node", "tsc"),
                ("svelte-check", "tsc"),
                ("--typecheck", "tsc"),
                ("ts-scripts", "tsc prettier vitest"),
                ("next", "tsc eslint"),
                ("xo", "eslint"),
                ("standard", "eslint"),
                ("eslint_d", "eslint"),
            ],
            task_runners: &[TaskRunner { program: "lint-staged", files: LINT_STAGED_FILES, tasks: Tasks::InSettings }],
            plugin_lists: &[
                ("jest", "package.json jest.config.js jest.config.cjs jest.config.mjs jest.config.ts"),
                ("mocha", ".mocharc.json .mocharc.js .mocharc.yml"),
            ],
        }
    }

    fn package_scripts(&self) -> Option<PackageScripts> {
        Some(PackageScripts { manifest: "package.json", read: scripts::in_manifest, asked_by: scripts::asked_by })
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds {
            variables: &[
                "NODE_EXTRA_CA_CERTS",
                "NPM_CONFIG_REGISTRY",
                "COREPACK_NPM_REGISTRY",
                "COREPACK_INTEGRITY_KEYS",
            ],
            fixed_variables: &[("npm_config_update_notifier", "false")],
            offline_variables: &[("npm_config_offline", "true")],
            tool_homes: &[("VOLTA_HOME", ".volta"), ("NODENV_ROOT", ".nodenv")],
            writable_homes: &[("PNPM_HOME", caches::PNPM_HOME)],
            programs: &["node", "npm", "pnpm", "yarn", "bun"],
            pins: &[".node-version", ".nvmrc"],
            home_settings: &[".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml"],
            login_variables: &["NPM_TOKEN", "NODE_AUTH_TOKEN", "NPM_CONFIG_//", "NPM_CONFIG__AUTH", "YARN_NPM_AUTH"],
            build_output: &["node_modules"],
            lockfiles: LOCKFILES,
            ..SandboxNeeds::default()
        }
    }

    fn settings_found_from_below(&self) -> Vec<PathBuf> {
        env::home().iter().flat_map(|home| [".npmrc", ".yarnrc", ".yarnrc.yml"].map(|name| home.join(name))).collect()
    }

    /// Yarn 1 fails on a settings file above its folder that it can see and cannot open.
    fn overlook(&self, files: &[PathBuf], home: &Path) -> Option<Overlooking> {
        let script = format!(
            "const fs = require('fs'), unseen = {};\n\
             for (const name of ['exists', 'existsSync']) {{\n  const real = fs[name];\n  \
             fs[name] = Object.defineProperties((path, ...rest) => real(unseen.includes(path) ? '' : path, ...rest), \
             Object.getOwnPropertyDescriptors(real));\n}}\n",
            serde_json::to_string(files).ok()?
        );
        let name = ".overlook.cjs";
        let option = format!("--require={}", Value::from(home.join(name).to_string_lossy()));
        Some(Overlooking { name, script, variable: ("NODE_OPTIONS", option) })
    }

    /// Yarn 1 keeps its cache outside the home for root, and elsewhere in it on macOS.
    fn checkout_variables(&self, place: &Workplace<'_>) -> Vec<(String, String)> {
        let folder = ProjectFolder(place.directory);
        let home = place.private_home.filter(|_| folder.has_lockfile("yarn.lock") && !has_modern_yarn(&folder));
        Vec::from_iter(
            home.map(|home| ("YARN_CACHE_FOLDER".into(), home.join(caches::YARN_1_CACHE).display().to_string())),
        )
    }

    fn cached_for(&self, lockfile: &str, text: &str) -> Vec<Cached> {
        caches::of_lockfile(lockfile, text)
    }

    fn installed_with<'p>(&self, program: &'p Path) -> Option<&'p Path> {
        program.ancestors().filter(|folder| folder.ends_with("node_modules")).last()
    }
}

fn lockfile_of(folder: &ProjectFolder<'_>) -> Option<&'static str> {
    LOCKFILES.iter().copied().find(|name| folder.has_lockfile(name))
}

fn commands_by_lockfile(folder: &ProjectFolder<'_>) -> Option<Commands> {
    let lockfile = lockfile_of(folder)?;
    let (test, frozen, free) = match lockfile {
        "pnpm-lock.yaml" => ("pnpm test", "pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"),
        "yarn.lock" if has_modern_yarn(folder) => {
            ("yarn test", "yarn install --immutable", "yarn install --no-immutable")
        }
        "yarn.lock" => ("yarn test", "yarn install --frozen-lockfile", "yarn install"),
        "bun.lock" | "bun.lockb" => ("bun run test", "bun install --frozen-lockfile", "bun install"),
        _ => ("npm test", "npm ci", "npm install"),
    };
    Some(Commands::new(test, if folder.ignored_lockfile(lockfile).is_some() { free } else { frozen }))
}

/// Whether a dependency is given as a path, which means the same as `file:`.
fn has_bare_path(manifest: &str) -> bool {
    let Ok(package) = serde_json::from_str::<Value>(manifest) else { return false };
    let lists = ["dependencies", "devDependencies"].into_iter().filter_map(|key| package[key].as_object());
    lists.flat_map(|list| list.values()).filter_map(Value::as_str).any(|wanted| wanted.starts_with('.'))
}

/// Yarn 2 or later.
fn has_modern_yarn(folder: &ProjectFolder<'_>) -> bool {
    let start = || fs::read_nofollow(folder.0, "yarn.lock", 1024);
    folder.has_lockfile(".yarnrc.yml") || start().is_some_and(|start| start.contains("__metadata:"))
}

fn commands_without_lockfile(package: &Value) -> Commands {
    let needs_install = ["dependencies", "devDependencies", "workspaces"].iter().any(|key| !package[key].is_null());
    Commands { test: Some("npm test".into()), setup: needs_install.then(|| "npm install --no-package-lock".into()) }
}
