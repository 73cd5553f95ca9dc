//! The model test's other half: runs and acceptances, racing with people's decisions and with git.
//!
//! The agent copies every word of the form `SAID-n` from its prompt into its work. Each rejection and amendment
//! carries a new one, so a commit shows which of them it answers.

use std::process::Child;
use std::time::Duration;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::lab::{Lab, Ran, eventually};

/// Each agent and check says that it has begun, and then takes long enough to be overtaken.
const TICK: &str = "echo >> $SHARED/ticks; sleep 0.1";
const ROUNDS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Acceptor {
    Run,
    Person,
    Automation,
}

#[derive(Debug, Clone, Copy)]
enum Meddling {
    Reject,
    Amend,
    Withdraw,
    Git(&'static str),
}

const MEDDLINGS: [Meddling; 12] = [
    Meddling::Reject,
    Meddling::Reject,
    Meddling::Reject,
    Meddling::Amend,
    Meddling::Amend,
    Meddling::Withdraw,
    Meddling::Git("git switch -qC side"),
    Meddling::Git("git commit -q --allow-empty --only -m other"),
    Meddling::Git("git stash -q"),
    Meddling::Git("git reset -q --hard"),
    Meddling::Git("git stash -qu"),
    Meddling::Git("git reset -q --hard && git clean -qfd"),
];

struct Round<'a> {
    lab: &'a Lab,
    random: &'a mut TestRng,
    id: String,
    /// The words of the decisions that succeeded.
    said: Vec<String>,
    /// Those of them that are edits of the spec, which git may be told to undo.
    amended: Vec<String>,
    is_withdrawn: bool,
    git_took_files: bool,
    story: Vec<String>,
}

impl Round<'_> {
    fn ticks(&self) -> usize {
        self.lab.shared("ticks").len()
    }

    fn run(&self, flags: &str) -> Child {
        let agent = format!("{TICK}; grep -o 'SAID-[0-9]*' $SHARED/$S.$N > $S.work; true");
        self.lab.start_run(&format!("{} {flags}", self.id), &agent)
    }

    /// Starts an acceptor, and returns at a random moment of its work.
    fn start(&mut self, acceptor: Acceptor) -> Child {
        let id = &self.id;
        self.lab.spec(id, &format!("verification: {TICK}; test -f {id}.work"));
        if self.random.random_bool(0.5) {
            self.lab.commit();
        }
        if acceptor != Acceptor::Run {
            Ran::of(self.run("")).ends("proven", 0);
            self.lab.write("other", id).git("add other && git commit -qm other");
        }
        let ticks_before = self.ticks();
        let (child, ticks) = match acceptor {
            Acceptor::Run => (self.run("--accept"), self.random.random_range(1..=3)),
            // A person who starts after a rejection overrules it, so this one must have begun.
            Acceptor::Person => (self.lab.start(&format!("archive {id} --accepted")), 1),
            Acceptor::Automation => (self.lab.start(&format!("CI=true archive {id} --accepted")), 0),
        };
        eventually("its work began", || self.ticks() >= ticks_before + ticks);
        child
    }

    fn meddle(&mut self) {
        std::thread::sleep(Duration::from_millis(self.random.random_range(0..200)));
        let meddling = MEDDLINGS[self.random.random_range(0..MEDDLINGS.len())];
        let word = format!("SAID-{}", self.story.len());
        let id = &self.id;
        let ran = match meddling {
            Meddling::Reject => self.lab.run(&format!("reject {id} --reason {word}")),
            Meddling::Withdraw => self.lab.run(&format!("withdraw {id} --reason no")),
            Meddling::Git(line) => self.lab.sh(line),
            Meddling::Amend => {
                // Appending through an open file, so that a spec which moves meanwhile is not written anew.
                let spec = format!("$(ls factory/specs/active/{id}.md factory/specs/review/{id}.md 2> /dev/null)");
                let edit = format!(
                    "printf '\\n## Constraints\\n- {word}\\n' | dd of={spec} oflag=append conv=notrunc,nocreat"
                );
                self.lab.sh(&format!("{edit} && loop-factory amend {id} --reason more"))
            }
        };
        self.story.push(format!("{meddling:?} {word}: {:?} {}", ran.code, ran.stderr));
        match meddling {
            _ if ran.code != Some(0) => {}
            Meddling::Reject => self.said.push(word),
            Meddling::Amend => {
                self.said.push(word.clone());
                self.amended.push(word);
            }
            Meddling::Withdraw => self.is_withdrawn = true,
            Meddling::Git(line) => self.git_took_files |= line.contains("-qu") || line.contains("clean"),
        }
    }

    /// The spec's work on any branch of the user's.
    fn committed(&self) -> Option<String> {
        let mut shown =
            ["main", "side"].iter().map(|branch| self.lab.sh(&format!("git show {branch}:{}.work", self.id)));
        shown.find(|ran| ran.code == Some(0)).map(|ran| ran.stdout)
    }

    fn require_every_decision_answered(&self) {
        let Some(work) = self.committed() else { return };
        assert!(!self.is_withdrawn, "a withdrawn spec was committed: {:#?}", self.story);
        let spec = self
            .lab
            .sh(&format!("git show main:$(git ls-tree -r --name-only main | grep 'archive/.*/{}.md')", self.id));
        let is_undone =
            |word: &String| self.amended.contains(word) && spec.code == Some(0) && !spec.stdout.contains(word);
        for word in self.said.iter().filter(|word| !(self.git_took_files && is_undone(word))) {
            assert!(work.lines().any(|line| line == word), "{word} was not answered: {:#?}", self.story);
        }
    }

    /// Whatever happened, the spec can be taken to its end by the commands that its state calls for.
    fn finish(&mut self) {
        let id = &self.id;
        self.lab.git("switch -q main");
        if let Some(hint) = self.lab.run(&format!("show {id} --json")).json()["error"]["hint"].as_str() {
            self.story.push(hint.to_owned());
            self.lab.sh(hint.split('`').nth(1).unwrap_or_else(|| panic!("no way back: {:#?}", self.story)));
        }
        if self.lab.state(id) != "archive" {
            let was_also_rejected = self.is_withdrawn && self.said.len() > self.amended.len();
            if self.is_withdrawn {
                self.said.clear();
                self.is_withdrawn = false;
            }
            let ran = Ran::of(self.run("--accept --rebase"));
            self.story.push(format!("again: {}", ran.stdout));
            // This agent may write the rejected lines again, and those only a person accepts.
            if was_also_rejected && ran.stdout.contains("has not been reworked since") {
                assert_eq!(self.committed(), None, "{:#?}", self.story);
                self.lab.run(&format!("archive {id} --accepted")).ok();
            }
        }
        assert!(self.committed().is_some(), "the queue is wedged: {:#?}", self.story);
        self.require_every_decision_answered();
    }

    fn play(&mut self) {
        let acceptor =
            [Acceptor::Run, Acceptor::Run, Acceptor::Person, Acceptor::Automation][self.random.random_range(0..4)];
        self.story.push(format!("{acceptor:?}"));
        let child = self.start(acceptor);
        for _ in 0..self.random.random_range(1..=2) {
            self.meddle();
        }
        let ran = Ran::of(child);
        self.story.push(format!("ended {:?}: {}{}", ran.code, ran.stdout, ran.stderr));
        self.require_every_decision_answered();
        let only_on_side = self.lab.sh("git diff --name-only main...side").stdout;
        let began_before_any_switch = acceptor != Acceptor::Automation;
        assert!(!(began_before_any_switch && only_on_side.contains(".work")), "wrong branch: {:#?}", self.story);
        self.finish();
    }
}

#[test]
fn no_commit_follows_a_decision_that_it_does_not_answer() {
    let seeds = std::env::var("MODEL_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        for number in 0..ROUNDS {
            let lab = Lab::new();
            lab.tools("dd");
            let story = vec![format!("seed {seed}, round {number}")];
            Round {
                lab: &lab,
                random: &mut random,
                id: "a".into(),
                said: Vec::new(),
                amended: Vec::new(),
                git_took_files: false,
                is_withdrawn: false,
                story,
            }
            .play();
        }
    }
}
