//! The crash matrix: strace kills each writing command at each of its steps, or makes that step fail.
//!
//! A long command is tried at every seventh step, unless `EVERY_STEP` is set.

use std::collections::HashMap;

use crate::grill::SIX_ANSWERS;
use crate::lab::{Lab, Ran};
use crate::run_lab::NEEDS_DONE;

const CALLS: &str = "open,openat,mkdir,mkdirat,write,pwrite64,fdatasync,fsync,ftruncate,rename,renameat,renameat2,link,linkat,\
    unlink,unlinkat,rmdir,chmod,fchmod,fchmodat,copy_file_range,vfork,clone,clone3";
const LONG: usize = 40;

/// Each call that changes a file or starts a program: its name, and which call of that name it is.
fn steps(trace: &str) -> Vec<(String, usize)> {
    let mut counts = HashMap::new();
    let step = |line: &str| {
        let (name, rest) = line.split_once('(')?;
        let count = counts.entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        let counts = match name {
            "open" | "openat" => rest.contains("O_CREAT"),
            "write" => !rest.contains("<pipe:") && !rest.contains("<socket:"),
            "clone" | "clone3" => !rest.contains("CLONE_THREAD"),
            _ => !rest.contains(") = -1"),
        };
        counts.then(|| (name.to_owned(), *count))
    };
    trace.lines().filter_map(step).collect()
}

/// The text of each spec file, with its folder.
fn specs(lab: &Lab) -> Vec<(String, String)> {
    let files = lab.sh("find factory/specs -name '*.md' | sort").stdout;
    files.lines().map(|path| (path.to_owned(), lab.read(path))).collect()
}

struct Matrix<'l> {
    lab: &'l Lab,
    line: &'l str,
    /// Prints what must be the same however the command got there.
    result: &'l str,
}

impl Matrix<'_> {
    fn traced(&self, options: &str) -> Ran {
        self.lab.sh("cd ..; rm -rf repo/* repo/.[a-z]* home; cp -a saved/. .").ok();
        self.lab.sh(&format!("exec strace -y -o ../trace -e trace={CALLS} {options} loop-factory {}", self.line))
    }

    fn outcome(&self) -> (Vec<(String, String)>, String) {
        (
            specs(self.lab),
            self.lab.sh(&format!("{}; find . -name '.loop-factory*' -not -path './.git/*'", self.result)).stdout,
        )
    }

    fn holds(&self) {
        let lab = self.lab.tools("strace find sort");
        lab.sh("cd ..; rm -rf saved; mkdir saved; cp -a repo home saved").ok();
        let before = specs(lab);
        self.traced("").ok();
        let (all, expected) = (steps(&lab.read("../trace")), self.outcome());
        assert!(!all.is_empty(), "{}", self.line);
        let stride = if all.len() > LONG && std::env::var_os("EVERY_STEP").is_none() { 7 } else { 1 };
        let (mut faults, mut tried) = (Vec::new(), 0);
        for (call, number) in all.iter().step_by(stride) {
            // A disk that is full or read-only stays so, but other files can still be opened.
            let onward =
                if ["open", "openat", "write", "vfork", "clone", "clone3"].contains(&call.as_str()) { "" } else { "+" };
            for fault in [
                format!("signal=KILL:when={number}"),
                format!("error=ENOSPC:when={number}"),
                format!("error=EROFS:when={number}{onward}"),
            ] {
                let ran = self.traced(&format!("-e inject={call}:{fault}"));
                let trace = lab.read("../trace");
                let hit = trace.lines().find(|line| line.contains("(INJECTED)") || line.ends_with("= ?"));
                tried += usize::from(hit.is_some());
                if let Err(why) = self.recovers(&ran, &before, &expected) {
                    faults.push(format!("{fault} at {:.200}: {why}", hit.unwrap_or_default()));
                }
            }
        }
        println!("matrix: {tried} faults at {} steps of {}", all.len(), self.line);
        assert!(faults.is_empty(), "{}\n{}", self.line, faults.join("\n"));
        assert!(tried * stride >= all.len() * 2, "most faults of {} were not injected", self.line);
    }

    fn recovers(
        &self,
        ran: &Ran,
        before: &[(String, String)],
        expected: &(Vec<(String, String)>, String),
    ) -> Result<(), String> {
        let (lab, now) = (self.lab, specs(self.lab));
        let require = |holds: bool, why: &dyn Fn() -> String| if holds { Ok(()) } else { Err(why()) };
        require(!ran.stderr.contains("panicked"), &|| ran.stderr.clone())?;
        let is_whole = |(_, text): &(String, String)| before.iter().chain(&expected.0).any(|(_, known)| known == text);
        let is_counted = (before.len()..=expected.0.len()).contains(&now.len());
        require(now.iter().all(is_whole) && is_counted, &|| format!("the specs are {now:?}"))?;
        let checked = lab.run("check");
        require(checked.code == Some(0), &|| checked.stdout.clone())?;
        if ran.code != Some(0) {
            let again = lab.run(self.line);
            require(again.code == Some(0), &|| format!("repeated: {}{}", again.stdout, again.stderr))?;
        }
        let (outcome, checked) = (self.outcome(), lab.run("check --strict"));
        let paths: Vec<_> = outcome.0.iter().map(|(path, _)| path).collect();
        require(outcome == *expected, &|| format!("it ends with {paths:?} and {:?}", outcome.1))?;
        require(checked.code == Some(0), &|| checked.stdout.clone())
    }
}

/// Each command goes on from where the last left off.
fn survives(lab: &Lab, lines: &[&str], result: &str) {
    lines.iter().for_each(|line| Matrix { lab, line, result }.holds());
}

#[test]
#[ignore = "needs strace"]
fn writing_specs() {
    let lab = Lab::new();
    lab.write("prd.json", r#"{"userStories": [{"id": "one", "title": "One"}, {"id": "two", "title": "Two"}]}"#);
    survives(&lab, &["new Idea", &format!("grill idea {SIX_ANSWERS}"), "import prd.json"], "true");
}

#[test]
#[ignore = "needs strace"]
fn moving_a_spec() {
    let lab = Lab::new();
    lab.spec("a", "");
    let lines = [
        "dispatch a --stage",
        "amend a --reason R",
        "verify a",
        "review a",
        "reject a --reason R",
        "withdraw a --reason R",
    ];
    survives(&lab, &lines, "true");
    lab.run("dispatch a --stage").ok();
    survives(
        lab.write("work", ""),
        &["archive a --accepted", "backprop a"],
        "grep -c '\"work\"' factory/reviews/a.accepted.json",
    );
}

#[test]
#[ignore = "needs strace"]
fn setting_up() {
    let lab = Lab::new();
    lab.sh("rm factory/.gitattributes factory/factory.toml").ok();
    lab.write(".claude/settings.json", "{\"own\": true}\n");
    let files = "find . -type f -not -path './.git/*' | sort; cat .claude/settings.json";
    survives(&lab, &["init --agent claude", "adapters uninstall claude", "arch init", "arch sync"], files);
}

#[test]
#[ignore = "needs strace"]
fn loops_lessons_and_baselines() {
    let lab = Lab::new();
    let definition = "id: d\ninitialState: a\nstates: [{id: a}, {id: b, isTerminal: true}]\ntransitions: [{id: go, from: a, to: b, allowedActors: [human]}]";
    lab.write("factory/loops/d.yaml", definition);
    survives(
        &lab,
        &["loops start d --id i", "loops fire i go"],
        "loop-factory loops status i --json | grep -o '\"state\":\"[ab]'",
    );
    lab.settings("regression = 'true'").commit().spec("a", NEEDS_DONE);
    let run = lab.run_with("a", "touch done; echo 'Use touch.' > $LOOP_FACTORY_LESSONS").ends("proven", 0);
    survives(
        &lab,
        &[&format!("memory accept {}", run["lessons"][0]), "baseline"],
        "cat factory/memory/* factory/known-failures.toml",
    );
}

#[test]
#[ignore = "needs strace"]
fn a_run() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit();
    let proof = "loop-factory show a --json | grep -o '\"outcome\":\"proven\"'; git status --porcelain -- ':!factory'";
    survives(&lab, &["run --all --agent-command 'echo work > done'"], proof);
}

#[test]
#[ignore = "needs strace"]
fn accepting_a_candidate() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit().run_with("a", "echo work > done").ends("proven", 0);
    lab.write("mine", "an edit of the user's");
    survives(
        &lab,
        &["archive a --accepted"],
        "git rev-list --count HEAD; git status --porcelain; git show HEAD:done; cat done mine",
    );
}
