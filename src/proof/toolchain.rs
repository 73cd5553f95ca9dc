//! What kind of project a folder holds, judged by its manifests and lockfiles.

use std::path::Path;

use serde_json::Value;

use crate::host::fs;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Toolchain {
    /// Runs the whole suite, past its first failure.
    pub test: Option<String>,
    /// Fetches and installs what the tests need, for every language that the folder holds.
    pub setup: Option<String>,
    pub is_cargo: bool,
    /// A Python project that brings no environment of its own, and so uses the one on PATH.
    pub borrows_python: bool,
}

#[derive(Default)]
struct Commands {
    test: Option<&'static str>,
    setup: Option<&'static str>,
}

impl Commands {
    fn of(test: &'static str, setup: &'static str) -> Option<Self> {
        Some(Self { test: Some(test), setup: Some(setup) })
    }
}

impl Toolchain {
    pub fn detect(root: &Path) -> Self {
        let folder = Folder(root);
        let (cargo, python) = (folder.cargo(), folder.python());
        let (is_cargo, borrows_python) =
            (cargo.is_some(), python.as_ref().is_some_and(|python| python.setup.is_none()));
        let found: Vec<Commands> =
            [cargo, folder.node(), python, folder.go(), folder.make()].into_iter().flatten().collect();
        let setups: Vec<&str> = found.iter().filter_map(|commands| commands.setup).collect();
        Self {
            test: found.iter().find_map(|commands| commands.test).map(str::to_owned),
            setup: (!setups.is_empty()).then(|| setups.join(" && ")),
            is_cargo,
            borrows_python,
        }
    }

    /// Whether a change to a file of this name calls for set-up to run again.
    pub fn is_manifest(name: &str) -> bool {
        const NAMES: [&str; 10] = [
            "Cargo.toml",
            "package.json",
            "pnpm-workspace.yaml",
            "npm-shrinkwrap.json",
            "pyproject.toml",
            "setup.py",
            "setup.cfg",
            "go.mod",
            "go.sum",
            "Gemfile",
        ];
        NAMES.contains(&name) || name.contains(".lock") || name.contains("-lock.") || name.starts_with("requirements")
    }
}

struct Folder<'a>(&'a Path);

impl Folder<'_> {
    fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    /// A workspace keeps one lockfile, at its top.
    fn has_lockfile(&self, name: &str) -> bool {
        let depth = self.0.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        self.0.ancestors().take(depth + 1).any(|folder| folder.join(name).exists())
    }

    fn text(&self, name: &str) -> String {
        fs::read_text(&self.0.join(name), 8 * fs::MIB).ok().flatten().map(|text| text.content).unwrap_or_default()
    }

    fn cargo(&self) -> Option<Commands> {
        Commands::of("cargo test --no-fail-fast", "cargo fetch").filter(|_| self.has("Cargo.toml"))
    }

    fn node(&self) -> Option<Commands> {
        let package: Value = serde_json::from_str(&self.text("package.json")).ok()?;
        // `npm init` writes a test script that always fails.
        let has_script =
            package["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"));
        let yarn = if self.has_lockfile(".yarnrc.yml") {
            "yarn install --immutable"
        } else {
            "yarn install --frozen-lockfile"
        };
        let by_lockfile = [
            ("pnpm-lock.yaml", "pnpm test", "pnpm install --frozen-lockfile"),
            ("yarn.lock", "yarn test", yarn),
            ("bun.lock", "bun run test", "bun install --frozen-lockfile"),
            ("bun.lockb", "bun run test", "bun install --frozen-lockfile"),
            ("package-lock.json", "npm test", "npm ci"),
        ];
        let needs_install = ["dependencies", "devDependencies", "workspaces"].iter().any(|key| !package[key].is_null());
        let (test, setup) = match by_lockfile.into_iter().find(|(lockfile, ..)| self.has_lockfile(lockfile)) {
            Some((_, test, setup)) => (test, Some(setup)),
            None => ("npm test", needs_install.then_some("npm install --no-package-lock")),
        };
        let each_package = self.has("pnpm-workspace.yaml").then_some("pnpm --recursive --no-bail test");
        Some(Commands { test: has_script.then_some(test).or(each_package), setup })
    }

    fn python(&self) -> Option<Commands> {
        let has_tests = |folder: &str| {
            fs::names_in(&self.0.join(folder)).iter().any(|name| name.starts_with("test_") && name.ends_with(".py"))
        };
        let manifests = ["pyproject.toml", "pytest.ini", "setup.py", "tox.ini", "conftest.py"];
        if !manifests.iter().any(|name| self.has(name)) && ![".", "tests", "test"].into_iter().any(has_tests) {
            return None;
        }
        match (self.has_lockfile("uv.lock"), self.has("poetry.lock")) {
            (true, _) => Commands::of("uv run pytest", "uv sync --frozen"),
            (_, true) => Commands::of("poetry run pytest", "poetry install"),
            _ => Some(Commands { test: Some("python3 -m pytest"), setup: None }),
        }
    }

    fn go(&self) -> Option<Commands> {
        Commands::of("go test ./...", "go mod download").filter(|_| self.has("go.mod"))
    }

    fn make(&self) -> Option<Commands> {
        let makefile = ["GNUmakefile", "makefile", "Makefile"].map(|name| self.text(name)).join("\n");
        let has_target = |name: &str| {
            makefile.lines().any(|line| line.strip_prefix(name).is_some_and(|rest| rest.trim_start().starts_with(':')))
        };
        let found = [("test", "make test"), ("check", "make check")].into_iter().find(|(name, _)| has_target(name));
        Some(Commands { test: Some(found?.1), ..Commands::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_set_up_follows_the_lockfile() {
        for (files, setup) in [
            ("Cargo.toml", Some("cargo fetch")),
            ("package.json", None),
            ("package.json package-lock.json", Some("npm ci")),
            ("package.json pnpm-lock.yaml pnpm-workspace.yaml", Some("pnpm install --frozen-lockfile")),
            ("package.json yarn.lock", Some("yarn install --frozen-lockfile")),
            ("package.json yarn.lock .yarnrc.yml", Some("yarn install --immutable")),
            ("package.json bun.lock", Some("bun install --frozen-lockfile")),
            ("pyproject.toml", None),
            ("pyproject.toml uv.lock", Some("uv sync --frozen")),
            ("pyproject.toml poetry.lock", Some("poetry install")),
            ("go.mod", Some("go mod download")),
            ("Cargo.toml package.json package-lock.json", Some("cargo fetch && npm ci")),
        ] {
            let scratch = tempfile::tempdir().unwrap();
            files.split(' ').for_each(|name| fs::write(&scratch.path().join(name), "{}").unwrap());
            assert_eq!(Toolchain::detect(scratch.path()).setup.as_deref(), setup, "{files}");
        }
    }
}
