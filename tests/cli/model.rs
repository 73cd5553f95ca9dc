//! Random commands from several processes at once, with hand moves and merges between, against a simple model.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::lab::{Lab, Ran};

const FOLDERS: [&str; 4] = ["inbox", "active", "review", "archive"];
const ACTS: [&str; 6] = [
    "dispatch --stage",
    "review",
    "reject --reason R",
    "archive --accepted",
    "withdraw --reason R",
    "amend --reason R",
];
const SPECS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
struct Spec {
    folder: &'static str,
    /// How often its criterion has been edited, now and when its intent was recorded.
    edits: u32,
    pinned: Option<u32>,
}

impl Spec {
    /// `None` if the act is refused.
    fn after(&mut self, act: &str) -> Option<()> {
        let is_under_way = ["active", "review"].contains(&self.folder);
        self.pinned = if is_under_way {
            self.pinned.or(Some(self.edits))
        } else {
            self.pinned.filter(|_| self.folder == "archive")
        };
        let is_unchanged = self.pinned == Some(self.edits);
        (self.folder, self.pinned) = match (act.split(' ').next()?, self.folder) {
            ("dispatch", "inbox") => ("active", Some(self.edits)),
            ("dispatch", "active") if is_unchanged => ("active", self.pinned),
            ("review", _) if is_under_way && is_unchanged => ("review", self.pinned),
            ("archive", _) if is_under_way && is_unchanged => ("archive", self.pinned),
            ("reject", _) if is_under_way => ("active", self.pinned),
            ("withdraw", _) if is_under_way => ("inbox", None),
            ("amend", _) if is_under_way => (self.folder, Some(self.edits)),
            _ => return None,
        };
        Some(())
    }

    /// Every state that some order of the acts leads to, with each ending as it did.
    fn endings(self, acts: &[(&str, bool)]) -> Vec<Self> {
        let first = |place: usize| {
            let (mut next, mut rest) = (self, acts.to_vec());
            let (act, passed) = rest.remove(place);
            // Archiving again succeeds, unless it had started before the first one ended.
            let is_either = self.folder == "archive" && act.starts_with("archive");
            if next.after(act).is_some() == passed || is_either { next.endings(&rest) } else { Vec::new() }
        };
        if acts.is_empty() { vec![self] } else { (0..acts.len()).flat_map(first).collect() }
    }
}

/// An acceptance that a decision overtook is refused whatever the spec's state, and changes nothing.
fn without_overruled_acceptances(mut acts: Vec<(&str, bool)>) -> Vec<(&str, bool)> {
    if acts.iter().any(|(act, passed)| *passed && act.ends_with("--reason R")) {
        acts.retain(|(act, passed)| *passed || !act.starts_with("archive"));
    }
    acts
}

struct World {
    lab: Lab,
    random: TestRng,
    /// What each spec may be, since not all of that shows.
    specs: [Vec<Spec>; SPECS],
    story: Vec<String>,
}

impl World {
    fn path(&self, number: usize) -> String {
        let found = self.lab.sh(&format!("find factory/specs -name s{number}.md")).stdout;
        assert_eq!(found.lines().count(), 1, "{found}\n{:#?}", self.story);
        found.trim().to_owned()
    }

    fn race(&mut self, among: &[usize]) {
        let acts: Vec<(usize, &str)> = (0..5)
            .map(|_| (among[self.random.random_range(0..among.len())], ACTS[self.random.random_range(0..ACTS.len())]))
            .collect();
        let children: Vec<_> = acts.iter().map(|(number, act)| self.lab.start(&format!("{act} s{number}"))).collect();
        let ended: Vec<Ran> = children.into_iter().map(Ran::of).collect();
        assert!(ended.iter().all(|ran| [Some(0), Some(3)].contains(&ran.code)), "{acts:?}\n{ended:#?}");
        for &number in among {
            let own = acts.iter().zip(&ended).filter(|((of, _), _)| *of == number);
            let own: Vec<(&str, bool)> = own.map(|((_, act), ran)| (*act, ran.code == Some(0))).collect();
            let own = without_overruled_acceptances(own);
            let path = self.path(number);
            self.story.push(format!("{:?} {own:?} {path}", self.specs[number]));
            self.specs[number] = self.specs[number]
                .iter()
                .flat_map(|spec| spec.endings(&own))
                .filter(|spec| path.contains(spec.folder))
                .collect();
            self.specs[number].dedup();
            assert!(!self.specs[number].is_empty(), "no order explains the last of {:#?}", self.story);
        }
    }

    fn meddle(&mut self) {
        let (number, folder) = (self.random.random_range(0..SPECS), FOLDERS[self.random.random_range(0..3)]);
        let path = self.path(number);
        if self.random.random_bool(0.4) && !path.contains("archive") {
            self.lab.edit(&path, "It works", "It works well");
            self.specs[number].iter_mut().for_each(|spec| spec.edits += 1);
        } else if !path.contains(folder) {
            self.lab.sh(&format!("mv {path} factory/specs/{folder}/")).ok();
            self.specs[number].iter_mut().for_each(|spec| spec.folder = folder);
        }
    }

    fn branch_and_merge(&mut self) {
        self.lab.commit().git("switch -qC side");
        self.race(&[0, 1]);
        self.lab.commit().git("switch -q main");
        self.race(&[2, 3]);
        self.lab.commit().git("merge -q --no-edit side");
    }
}

#[test]
fn every_outcome_is_one_that_some_order_of_the_commands_explains() {
    let seeds = std::env::var("MODEL_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let specs = [(); SPECS].map(|()| vec![Spec { folder: "inbox", edits: 0, pinned: None }]);
        let mut world = World {
            lab: Lab::new(),
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]),
            specs,
            story: Vec::new(),
        };
        (0..SPECS).for_each(|number| _ = world.lab.tools("find").spec(&format!("s{number}"), ""));
        for round in 0..24 {
            if round % 6 == 5 {
                world.branch_and_merge()
            } else {
                world.race(&[0, 1, 2, 3])
            }
            let errors = world
                .lab
                .findings("")
                .into_iter()
                .filter(|finding| finding.starts_with("error") && !finding.contains("intent-changed"));
            assert_eq!(errors.collect::<Vec<_>>(), [""; 0], "seed {seed}: {:#?}", world.story);
            world.meddle();
        }
    }
}

#[test]
fn a_reader_meets_a_moving_spec_exactly_once() {
    let lab = Lab::new();
    (0..300).for_each(|number| _ = lab.spec(&format!("s{number}"), ""));
    for round in 0..40 {
        let [from, to] = if round % 2 == 0 { ["inbox", "review"] } else { ["review", "inbox"] };
        let reader = lab.start("scan --json");
        std::thread::sleep(std::time::Duration::from_millis(round));
        let place = |folder| lab.repo.join(format!("factory/specs/{folder}/s299.md"));
        std::fs::rename(place(from), place(to)).unwrap();
        assert_eq!(Ran::of(reader).ok().stdout.matches("\"id\":\"s299\"").count(), 1);
    }
}
