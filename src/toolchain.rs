//! What kind of project a folder holds, judged by its manifests and lockfiles.

use std::path::Path;

use crate::host::fs;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Toolchain {
    /// Runs the whole suite.
    pub test: String,
}

impl Toolchain {
    pub fn detect(root: &Path) -> Option<Self> {
        let folder = Folder(root);
        let test = folder
            .cargo()
            .or_else(|| folder.node())
            .or_else(|| folder.python())
            .or_else(|| folder.go())
            .or_else(|| folder.make())?;
        Some(Self { test: test.to_owned() })
    }
}

struct Folder<'a>(&'a Path);

impl Folder<'_> {
    fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    fn text(&self, name: &str) -> String {
        fs::read_text(&self.0.join(name), 8 * fs::MIB).ok().flatten().map(|text| text.content).unwrap_or_default()
    }

    fn cargo(&self) -> Option<&'static str> {
        self.has("Cargo.toml").then_some("cargo test")
    }

    fn node(&self) -> Option<&'static str> {
        let package: serde_json::Value = serde_json::from_str(&self.text("package.json")).ok()?;
        // `npm init` writes a test script that always fails.
        package["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"))?;
        let by_lockfile = [
            ("pnpm-lock.yaml", "pnpm test"),
            ("yarn.lock", "yarn test"),
            ("bun.lock", "bun run test"),
            ("bun.lockb", "bun run test"),
        ];
        Some(by_lockfile.into_iter().find(|(lockfile, _)| self.has(lockfile)).map_or("npm test", |(_, test)| test))
    }

    fn python(&self) -> Option<&'static str> {
        let has_tests = |folder: &str| {
            fs::names_in(&self.0.join(folder)).iter().any(|name| name.starts_with("test_") && name.ends_with(".py"))
        };
        let manifests = ["pyproject.toml", "pytest.ini", "setup.py", "tox.ini", "conftest.py"];
        let is_python =
            manifests.iter().any(|name| self.has(name)) || [".", "tests", "test"].into_iter().any(has_tests);
        is_python.then(|| match (self.has("uv.lock"), self.has("poetry.lock")) {
            (true, _) => "uv run pytest",
            (_, true) => "poetry run pytest",
            _ => "python3 -m pytest",
        })
    }

    fn go(&self) -> Option<&'static str> {
        self.has("go.mod").then_some("go test ./...")
    }

    fn make(&self) -> Option<&'static str> {
        let makefile = ["GNUmakefile", "makefile", "Makefile"].map(|name| self.text(name)).join("\n");
        let has_target = |name: &str| {
            makefile.lines().any(|line| line.strip_prefix(name).is_some_and(|rest| rest.trim_start().starts_with(':')))
        };
        [("test", "make test"), ("check", "make check")]
            .into_iter()
            .find(|(name, _)| has_target(name))
            .map(|(_, test)| test)
    }
}
