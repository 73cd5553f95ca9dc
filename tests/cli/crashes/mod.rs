//! The crash matrix: strace kills each writing command at each of its steps, or makes that step fail.
//!
//! A long command is tried at every thirteenth step, unless `EVERY_STEP` is set.

pub mod recovery;

use std::collections::HashMap;

use recovery::{Case, is_every_step};

use crate::grill::SIX_ANSWERS;
use crate::lab::{Lab, Ran};
use crate::mock_github::MockGithub;
use crate::plan_lab;
use crate::run_lab::NEEDS_DONE;

const CALLS: &str = "open,openat,mkdir,mkdirat,write,pwrite64,fdatasync,fsync,ftruncate,rename,renameat,renameat2,link,linkat,\
    unlink,unlinkat,rmdir,chmod,fchmod,fchmodat,copy_file_range,vfork,clone,clone3";
const LONG: usize = 40;

/// Which of a command's steps are tried.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    /// From a run's move to review on, less the removal of its workspace. `a_run` covers the rest.
    Delivery,
}

/// Each call that changes a file or starts a program: its name, and which call of that name it is.
fn steps(trace: &str, part: Part) -> Vec<(String, usize)> {
    let mut counts = HashMap::new();
    let mut is_in_review = false;
    let step = |line: &str| {
        let (name, rest) = line.split_once('(')?;
        let count = counts.entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        is_in_review |= name.starts_with("rename") && rest.contains("/factory/specs/review/");
        let is_tried = part == Part::Whole || (is_in_review && !rest.contains("/workspaces/"));
        let counts = match name {
            "open" | "openat" => rest.contains("O_CREAT"),
            "write" => !rest.contains("<pipe:") && !rest.contains("<socket:"),
            "clone" | "clone3" => !rest.contains("CLONE_THREAD"),
            _ => !rest.contains(") = -1"),
        };
        (is_tried && counts).then(|| (name.to_owned(), *count))
    };
    trace.lines().filter_map(step).collect()
}

struct Matrix<'l> {
    case: Case<'l>,
    part: Part,
    /// Puts back what is not in the lab's folders.
    reset: &'l dyn Fn(),
}

impl<'l> Matrix<'l> {
    fn of(lab: &'l Lab, line: &'l str, result: &'l str) -> Self {
        Self { case: Case::save(lab.tools("strace"), line, result), part: Part::Whole, reset: &|| {} }
    }

    fn traced(&self, options: &str) -> Ran {
        self.case.restore();
        (self.reset)();
        self.case
            .lab
            .sh(&format!("exec strace -y -o ../trace -e trace={CALLS} {options} loop-factory {}", self.case.line))
    }

    fn holds(&self) {
        let Case { lab, line, .. } = self.case;
        self.traced("").ok();
        let all = steps(&lab.read("../trace"), self.part);
        let expected = self.case.outcome();
        assert!(!all.is_empty(), "{line}");
        let stride = if all.len() > LONG && !is_every_step() { 13 } else { 1 };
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
                if let Err(why) = self.case.recovers(&ran, &expected) {
                    let hit = hit.unwrap_or_default();
                    faults.push(format!("{fault} at {hit:.200}: {why}\nit said: {}{}", ran.stdout, ran.stderr));
                }
            }
        }
        println!("matrix: {tried} faults at {} steps of {line}", all.len());
        assert!(faults.is_empty(), "{line}\n{}", faults.join("\n"));
        assert!(tried * stride >= all.len() * 2, "most faults of {line} were not injected");
    }
}

/// Each command goes on from where the last left off.
fn survives(lab: &Lab, lines: &[&str], result: &str) {
    for line in lines {
        Matrix::of(lab, line, result).holds();
    }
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
fn approving_a_plan() {
    let lab = plan_lab::project(Lab::new());
    lab.plans_to_the_chain(&[plan_lab::three_specs()]);
    let line = format!("plan {} --answer plan1=approve", plan_lab::ID);
    Matrix::of(&lab, &line, "loop-factory scan").holds();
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
        "prove a",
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
fn dropping_and_renaming() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).spec("b", "depends_on: [a]").commit().run_with("a", "echo work > done").ends("proven", 0);
    let result =
        "git branch; ls factory/events factory/runs; loop-factory runs list --json | grep -o '\"id\":\"[ac]\"'";
    survives(&lab, &["rename a c"], result);

    let lab = Lab::new();
    survives(lab.spec("a", ""), &["drop a --reason R"], "true");
}

#[test]
#[ignore = "needs strace"]
fn reopening_and_uninstalling() {
    let lab = Lab::new();
    lab.shipped("a", "", "a.rs");
    survives(&lab, &["reopen a --reason R"], "git status --porcelain; grep -c '\"reopen\"' factory/events/a.jsonl");
    lab.commit().git("branch loop-factory/spent");
    survives(&lab, &["uninstall --yes"], "git branch; find ../home .git -name 'loop-factory*'");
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
    // The run's own outcome. Where the signing key's folder is read-only, `show` has no judgement that it can trust.
    let proof = "loop-factory show a --json | sed 's/\"judgement\".*//' | grep -o '\"outcome\":\"proven\"'; \
        git status --porcelain -- ':!factory'";
    survives(&lab, &["run --all --agent-command 'echo work > done'"], proof);
}

#[test]
#[ignore = "needs strace"]
fn approving_tests() {
    let lab = crate::probes::project(Lab::new(), "");
    lab.run_with("a --tests-first", crate::probes::TEST_DOUBLE).ends("needs-human", 3);
    survives(&lab, &["approve a"], "loop-factory board | grep -o 'ready to run again'");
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

#[test]
#[ignore = "needs strace"]
fn publishing() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE);
    let (lab, github) = MockGithub::behind(lab);
    lab.edit("factory/specs/inbox/a.md", "# Review Notes", "# Review Notes\n\nNot committed.");
    let line = format!("run --all --publish {}", lab.agent("echo work > done"));
    let result = "git status --porcelain; cat $SHARED/calls; loop-factory scan | grep -o 'waits in .*'; \
        git -C ../remote.git show loop-factory/pr.a:done; git -C ../remote.git rev-list --count --all; \
        cat .git/loop-factory/published/*/*/factory/specs/review/a.md";
    let reset = || {
        assert!(github.state().pulls.len() <= 1);
        github.arrange().pulls.clear();
    };
    Matrix { part: Part::Delivery, reset: &reset, ..Matrix::of(&lab, &line, result) }.holds();
}

#[test]
#[ignore = "needs strace"]
fn a_run_that_accepts() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit();
    let line = format!("run --all --accept {}", lab.agent("echo work > done"));
    let result = "git rev-list --count HEAD; git status --porcelain; cat done $SHARED/calls";
    Matrix { part: Part::Delivery, ..Matrix::of(&lab, &line, result) }.holds();
}

#[test]
#[ignore = "needs strace"]
fn trying_and_cleaning() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit().run_with("a", "echo work > done").ends("proven", 0);
    survives(&lab, &["try a"], "cd $(loop-factory try a) && cat done && git status --porcelain");
    lab.git("merge -q loop-factory/a");
    let left = "git branch; loop-factory runs list; ls ../home/.local/state/loop-factory/workspaces/*";
    survives(&lab, &["runs clean"], left);
}

#[test]
#[ignore = "needs strace"]
fn backprop_by_an_agent() {
    let lab = Lab::new();
    lab.write("README.md", "old\n").commit().shipped("a", "", "a.rs").write("a.rs", "changed").commit();
    let line = format!("backprop --execute {}", lab.agent("echo new > README.md; echo more > NOTES.md"));
    survives(&lab, &[&line], "cat README.md NOTES.md; git status --porcelain; grep -c backprop factory/events/a.jsonl");
}
