//! What the crash matrix and the full disk share: a command is disturbed again and again, and must recover each time.

use crate::lab::{Lab, Ran};

/// The folders of a lab that a command may change.
const FOLDERS: &str = "repo home shared $(ls -d remote.git 2> /dev/null)";

/// Whether to try every step, which takes too long for CI.
pub fn is_every_step() -> bool {
    std::env::var_os("EVERY_STEP").is_some()
}

/// The text of each spec file, with its path.
type Specs = Vec<(String, String)>;

fn specs(lab: &Lab) -> Specs {
    let files = lab.sh("find factory/specs -name '*.md' | sort").stdout;
    files.lines().map(|path| (path.to_owned(), lab.read(path))).collect()
}

/// What must be the same however the command got there.
#[derive(PartialEq)]
pub struct Outcome {
    specs: Specs,
    printed: String,
}

/// A command, and the lab as it was before it.
pub struct Case<'l> {
    pub lab: &'l Lab,
    pub line: &'l str,
    /// A shell line that prints the command's result.
    result: &'l str,
    before: Specs,
}

impl<'l> Case<'l> {
    pub fn save(lab: &'l Lab, line: &'l str, result: &'l str) -> Self {
        lab.tools("find sort").sh(&format!("cd ..; rm -rf saved; mkdir saved; cp -a {FOLDERS} saved")).ok();
        Self { lab, line, result, before: specs(lab) }
    }

    pub fn restore(&self) {
        self.lab.sh("cd ..; rm -rf repo/* repo/.[a-z]* home shared remote.git; cp -a saved/. .").ok();
    }

    pub fn outcome(&self) -> Outcome {
        let litter = "find . -name '.loop-factory*' -not -path './.git/*'; find .git -name '*.lock'";
        Outcome { specs: specs(self.lab), printed: self.lab.sh(&format!("({}); {litter}", self.result)).stdout }
    }

    /// Checks what a disturbed command left, repeats it if it failed, and compares the end with an undisturbed one's.
    pub fn recovers(&self, ran: &Ran, expected: &Outcome) -> Result<(), String> {
        let lab = self.lab;
        let now = specs(lab);
        let require = |holds: bool, why: &dyn Fn() -> String| if holds { Ok(()) } else { Err(why()) };
        require(!ran.stderr.contains("panicked"), &|| ran.stderr.clone())?;
        let is_whole =
            |(_, text): &(String, String)| self.before.iter().chain(&expected.specs).any(|(_, known)| known == text);
        let is_counted = (self.before.len()..=expected.specs.len()).contains(&now.len());
        require(now.iter().all(is_whole) && is_counted, &|| format!("the specs are {now:?}"))?;
        let checked = lab.run("check");
        require(checked.code == Some(0), &|| checked.stdout.clone())?;
        if ran.code != Some(0) {
            let again = lab.run(self.line);
            require(again.code == Some(0), &|| format!("repeated: {}{}", again.stdout, again.stderr))?;
        }
        let outcome = self.outcome();
        let checked = lab.run("check --strict");
        let paths: Vec<_> = outcome.specs.iter().map(|(path, _)| path).collect();
        require(outcome == *expected, &|| format!("it ends with {paths:?} and {:?}", outcome.printed))?;
        require(checked.code == Some(0), &|| checked.stdout.clone())
    }
}
