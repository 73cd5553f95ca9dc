//! One harness: a scratch home, a PATH of its own, a git repository, and the binary.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::terminal::Terminal;

pub const BINARY: &str = env!("CARGO_BIN_EXE_loop-factory");
/// All that a test finds on its PATH unless it asks for more. No agent CLI is among them.
const BASIC_TOOLS: &str =
    "git sh cat chmod cp cut dirname env grep head ln ls mkdir mv ps rm sed sleep tail touch tr uname wc yes basename";

pub struct Lab {
    _scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub repo: PathBuf,
    pub env: BTreeMap<String, String>,
    pub sandbox: String,
}

impl Lab {
    /// A folder that is no repository yet.
    pub fn bare() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let env = [("HOME", root.join("home")), ("PATH", root.join("bin"))];
        let env = env.map(|(name, path)| (name.to_owned(), path.to_str().unwrap().to_owned())).into();
        let lab = Self { _scratch: scratch, repo: root.join("repo"), root, env, sandbox: String::new() };
        for folder in ["repo", "bin"] {
            fs::create_dir(lab.root.join(folder)).unwrap();
        }
        lab.write(
            "../home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
        );
        lab.tools(BASIC_TOOLS);
        symlink(BINARY, lab.root.join("bin/loop-factory")).unwrap();
        lab.with_default_policy()
    }

    /// A repository with a factory, and one commit.
    pub fn new() -> Self {
        let lab = Self::bare();
        lab.git("init -q");
        lab.run("init").ok();
        lab.commit();
        lab
    }

    /// Puts programs of this machine on the lab's PATH. A missing one fails the test.
    pub fn tools(&self, names: &str) -> &Self {
        for name in names.split(' ') {
            let path = std::env::var_os("PATH").unwrap();
            let found = std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
            let link = self.root.join("bin").join(name);
            if !link.exists() {
                symlink(found.unwrap_or_else(|| panic!("this test needs `{name}`")), link).unwrap();
            }
        }
        self
    }

    /// The Rust toolchain that built the tests, without rustup in between.
    pub fn with_cargo(mut self) -> Self {
        let toolchain = Path::new(env!("CARGO")).parent().unwrap();
        self.env.insert("PATH".into(), format!("{}:{}", self.env["PATH"], toolchain.display()));
        self.tools("cc ld as");
        self
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Written by another process: a file that this one has open for writing cannot be run.
    pub fn script(&self, path: &str, body: &str) -> &Self {
        self.write(&format!("{path}.source"), format!("#!/bin/sh\n{body}\n"));
        self.sh(&format!("cat '{path}.source' > '{path}' && rm '{path}.source'")).ok();
        fs::set_permissions(self.repo.join(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        let content = self.read(path);
        assert!(content.contains(from), "{path} does not hold {from:?}:\n{content}");
        self.write(path, content.replace(from, to))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.repo.join(path).exists()
    }

    /// A ready, low-risk spec in the inbox. `keys` are more lines of front matter, which replace the defaults.
    pub fn spec(&self, id: &str, keys: &str) -> &Self {
        self.write(&format!("factory/specs/inbox/{id}.md"), spec_text(id, keys))
    }

    /// A spec that has been dispatched.
    pub fn active(&self, id: &str, keys: &str) -> &Self {
        self.spec(id, keys).run(&format!("dispatch {id} --stage")).ok();
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.repo).env_clear().envs(&self.env);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Starts the binary. The line is split as a shell would, and may open with `NAME=value`.
    pub fn start(&self, line: &str) -> Child {
        let words = shlex::split(line).unwrap();
        let (variables, arguments) = words.split_at(words.iter().take_while(|word| word.contains('=')).count());
        let mut command = self.command(BINARY);
        // An open pipe that nobody writes to: whatever inherits it and reads would hang.
        command.stdin(Stdio::piped()).envs(variables.iter().map(|pair| pair.split_once('=').unwrap()));
        command.args(arguments).spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(self.start(line)).noted_as(line)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).ok().json()
    }

    pub fn sh(&self, line: &str) -> Ran {
        Ran::of(self.command("/bin/sh").args(["-c", line]).spawn().unwrap())
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.sh(&format!("git {line}")).ok().stdout.trim_end().to_owned()
    }

    pub fn commit(&self) -> &Self {
        self.git("add -A && git commit -qm work --allow-empty");
        self
    }

    #[track_caller]
    pub fn state(&self, id: &str) -> String {
        self.json(&format!("show {id}"))["state"].as_str().unwrap().to_owned()
    }

    /// The findings of `check`, as `severity code path:line`.
    pub fn findings(&self, flags: &str) -> Vec<String> {
        let report = self.run(&format!("check --json {flags}")).json();
        let line = |finding: &Value| {
            let [severity, code, path] = ["severity", "code", "path"].map(|key| finding[key].as_str().unwrap());
            assert_ne!(finding["hint"], "", "{finding}");
            format!("{severity} {code} {}:{}", path.trim_start_matches("factory/specs/"), finding["line"])
        };
        report["findings"].as_array().unwrap().iter().map(line).collect()
    }

    /// A terminal of its own, whose shell runs the line.
    pub fn terminal(&self, size: &str, line: &str) -> Terminal<'_> {
        let terminal = Terminal(self.tools("tmux"));
        terminal.tmux(&format!("new-session -d {size} '{line}'"));
        terminal
    }

    /// Whether a process has this text in its command line.
    pub fn is_running(&self, text: &str) -> bool {
        self.sh("ps -eo args").ok().stdout.contains(text)
    }
}

/// `.ci/run` holds every document that the tests see against its schema.
pub fn note_document(command: &str, document: &Value) {
    if let Some(log) = std::env::var_os("LOOP_FACTORY_DOCUMENTS") {
        let mut log = fs::File::options().append(true).create(true).open(log).unwrap();
        log.write_all(format!("{}\n", serde_json::json!([command, document])).as_bytes()).unwrap();
    }
}

pub fn spec_text(id: &str, keys: &str) -> String {
    let defaults = ["risk: low", "grill: completed", "verification: 'true'"];
    let kept = defaults.iter().filter(|line| !keys.contains(&line[..=line.find(':').unwrap()]));
    let keys: String = kept.copied().chain(keys.lines()).map(|line| format!("{line}\n")).collect();
    format!(
        "---\nid: {id}\ntitle: Title of {id}\n{keys}---\n\n# Acceptance Criteria\n\n- It works.\n\n# Review Notes\n"
    )
}

/// One key of each object in a JSON array.
pub fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap()).collect()
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "this never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(mut child: Child) -> Self {
        let _still_open = child.stdin.take();
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: status.code(), stdout, stderr }
    }

    pub fn noted_as(self, line: &str) -> Self {
        let document = serde_json::from_str(&self.stdout).ok().filter(|_| line.contains("--json"));
        document.iter().for_each(|document| note_document(line, document));
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}:\n{}{}", self.stdout, self.stderr))
    }
}
