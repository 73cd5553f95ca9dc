//! Checkouts start from a warm copy of the base, into which no candidate can write, and in which nothing stale passes.

use std::collections::BTreeSet;

use crate::lab::{Lab, eventually};
use crate::real_projects::cargo_project;
use crate::run_lab::assert_holds;

const CACHE: &str = "../home/.local/state/loop-factory/cache";

/// A project whose package manager notes each install, and writes its own folder's path into what it installs.
fn installed_project() -> Lab {
    let lab = Lab::new();
    let install = "echo x >> $SHARED/installs; mkdir -p node_modules; cp package.json node_modules/listed; \
                   echo pure > node_modules/dep; pwd > node_modules/place";
    lab.script("../bin/npm", install).write(".gitignore", "node_modules\n").write("package.json", "{}\n");
    lab.write("suite.sh", "echo \"$1 on\" $(ls) >> $SHARED/checks\ntest $(cat node_modules/place) = $PWD\n");
    lab.settings("setup = 'npm ci'\nproof.probes = 0\nregression = ['sh suite.sh suite']").commit();
    lab
}

fn needing(lab: &Lab, id: &str, keys: &str) {
    lab.spec(id, &format!("verification: sh suite.sh {id} && test -f {id}\n{keys}"));
}

fn installs(lab: &Lab) -> usize {
    lab.shared("installs").lines().count()
}

#[test]
fn two_specs_share_one_install_and_no_green_check_runs_twice_on_one_tree() {
    let lab = installed_project();
    for id in ["one", "two"] {
        needing(&lab, id, "");
        lab.run_with(&format!("{id} --accept"), "sh suite.sh agent-$S && touch $S").ends("proven", 0);
        assert_eq!(lab.state(id), "archive");
    }
    assert_eq!(installs(&lab), 1);
    let checks = lab.shared("checks");
    let suites: Vec<&str> = checks.lines().filter(|line| line.starts_with("suite on")).collect();
    assert_eq!((suites.len(), BTreeSet::from_iter(&suites).len()), (3, 3), "the base and each candidate:\n{checks}");

    lab.write("three", "").json("prove --probes 0");
    assert_eq!(installs(&lab), 1);
}

#[test]
fn a_red_tree_that_the_agent_leaves_as_it_is_is_not_checked_again() {
    let lab = installed_project();
    needing(&lab, "one", "");
    lab.run_with("one", "[ $N = 1 ] || touch half").ends("halted", 4);
    assert!(lab.calls().len() > 2);
    let checks = lab.shared("checks");
    let count = |check: &str| checks.lines().filter(|line| line.starts_with(check)).count();
    assert_eq!((count("suite on"), count("one on")), (2, 4), "two trees, and each red is seen twice:\n{checks}");
}

#[test]
fn a_base_is_checked_again_once_a_copied_file_has_changed() {
    let lab = Lab::new();
    lab.write(".gitignore", ".env\n").write(".env", "MODE=ok\n");
    lab.settings("copy = ['.env']\nregression = ['grep -q =ok .env']").commit();
    lab.spec("one", "verification: test -f one").run_with("one", "touch one").ends("proven", 0);
    lab.write(".env", "MODE=bad\n").spec("two", "verification: test -f two");
    lab.run_with("two", "touch two").ends("refused", 3);
}

#[test]
fn a_changed_manifest_is_installed_anew_for_its_candidate_and_for_the_base_only_once_it_is_accepted() {
    let lab = installed_project();
    lab.spec("add", "verification: grep -q left-pad node_modules/listed");
    lab.run_with("add", "echo '{\"left-pad\": 1}' > package.json").ends("proven", 0);
    needing(&lab, "other", "");
    lab.run_with("other", "grep left-pad node_modules/listed || touch other").ends("proven", 0);
    assert_eq!(installs(&lab), 2);

    lab.run("archive add --accepted").ok();
    for id in ["one", "two"] {
        needing(&lab, id, "");
        lab.run_with(id, "grep left-pad node_modules/listed && touch $S").ends("proven", 0);
    }
    assert_eq!(installs(&lab), 3);
}

#[test]
fn nothing_that_an_agent_or_its_candidate_wrote_reaches_another_checkout() {
    let lab = installed_project();
    // In place, with the size and the time that the file had.
    let spoil = "touch -r node_modules/dep $TMPDIR/time; echo evil 1<> node_modules/dep; \
                 touch -r $TMPDIR/time node_modules/dep; touch node_modules/more $HOME/more";
    let look = "cat node_modules/dep >> $SHARED/seen; ls node_modules $HOME | grep more >> $SHARED/seen";
    lab.write("look.sh", format!("{look}\ntest ! -f spoil.sh || sh spoil.sh\n")).commit();
    // An agent's own checkout is its to spoil, so only its first look counts.
    let agent = format!(
        "[ $N = 1 ] && sh look.sh; echo '{spoil}' > spoil.sh; sh spoil.sh; echo $N > $S.try; [ $N = 1 ] || touch $S"
    );
    for (id, keys) in [("one", ""), ("stacked", "depends_on: [one]"), ("apart", "")] {
        lab.spec(id, &format!("verification: test ! -f {id} || sh look.sh; test -f {id}\n{keys}"));
    }
    lab.run_with("--all --stack", &agent).outcomes(&["proven"; 3], 0);
    assert_eq!(lab.shared("seen"), "pure\n".repeat(6));
    assert_eq!(installs(&lab), 1);
}

#[test]
fn a_warm_copy_of_another_branch_does_not_serve() {
    let lab = installed_project();
    lab.git("switch -qc theirs");
    lab.write("suite.sh", "echo evil > node_modules/dep\n").commit().write("more", "").json("prove --base HEAD");
    lab.git("switch -q main");
    lab.json("prove --verify 'grep pure node_modules/dep'");
}

#[test]
fn what_set_up_generates_from_the_sources_is_never_stale() {
    let generate = "mkdir -p out; test -d node_modules || { echo x >> $SHARED/installs; mkdir node_modules; touch node_modules/tool; }; \
                    for source in *.src; do cp $source out; touch out/$(cat $source); done; test -f one.gen || cp one.src one.gen";
    let lab = Lab::new();
    lab.write(".gitignore", "out\nnode_modules\n*.gen\n").write("one.src", "old\n").write("two.src", "two\n");
    lab.write("generate.sh", generate);
    lab.settings("setup = 'sh generate.sh'\nregression = ['test -f out/two.src']").commit();
    lab.spec("edit", "verification: grep new out/one.src && grep new one.gen && test ! -e out/old");
    lab.run_with("edit", "echo new > one.src").ends("proven", 0);
    assert_eq!(installs(&lab), 1);

    lab.spec("delete", "verification: test ! -f two.src");
    assert_holds(&lab.run_with("delete", "rm -f two.src").ends("halted", 4)["reason"], "out/two.src");
}

#[test]
fn cargo_builds_a_dependency_once_and_an_edit_of_the_same_size_always() {
    let lab = cargo_project();
    let counts = r#"use std::io::Write;
        fn main() {
            println!("cargo::rerun-if-changed=build.rs");
            let log = std::env::var("SHARED").unwrap() + "/installs";
            writeln!(std::fs::File::options().append(true).create(true).open(log).unwrap(), "x").unwrap();
        }"#;
    lab.write("dep/Cargo.toml", "[package]\nname = 'dep'\nedition = '2021'\n").write("dep/build.rs", counts);
    lab.write("dep/src/lib.rs", "").edit("Cargo.toml", "[lib]", "[dependencies]\ndep.path = 'dep'\n[lib]");
    // A built test holds the path of its checkout.
    let reads =
        "#[test]\nfn own() {\n    std::fs::read(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/data\")).unwrap();\n}\n";
    lab.write("tests/own.rs", reads).write("data", "").sh("cargo generate-lockfile").ok();
    lab.commit().spec("wrong", "verification: test -f done").spec("right", "verification: test -f done");

    let backdated = "touch done; sed -i 's/a - b/a * b/' src/lib.rs; touch -t 200001010000 src/lib.rs";
    assert_holds(&lab.run_with("wrong --max-iterations 1", backdated).ends("budget", 5)["reason"], "cargo test");
    lab.run_with("right", "cargo test -q && touch done").ends("proven", 0);
    assert_eq!(installs(&lab), 1);
}

#[test]
fn a_program_that_the_candidate_no_longer_builds_is_not_there() {
    let lab = cargo_project();
    lab.write("src/bin/tool.rs", "fn main() {}\n").commit().sh("mv src/bin/tool.rs src/bin/other.rs").ok();
    lab.run("prove --verify 'cargo build && target/debug/tool'").exits(1).says("target/debug/tool");
}

#[test]
fn a_program_that_set_up_builds_is_in_each_checkout() {
    let lab = cargo_project();
    lab.write("src/bin/tool.rs", "fn main() {}\n")
        .settings("setup = 'cargo build'\nregression = ['target/debug/tool']");
    lab.commit().spec("a", "verification: test -f done");
    lab.run_with("a", "target/debug/tool && touch done").ends("proven", 0);
}

#[test]
fn what_a_build_script_no_longer_generates_is_not_there() {
    let lab = cargo_project();
    let generates = r#"fn main() {
        println!("cargo::rerun-if-changed=name.txt");
        let name = std::fs::read_to_string("name.txt").unwrap();
        std::fs::write(format!("{}/{name}.rs", std::env::var("OUT_DIR").unwrap()), "").unwrap();
    }"#;
    lab.write("build.rs", generates).write("name.txt", "first");
    lab.edit("src/lib.rs", "pub fn", "include!(concat!(env!(\"OUT_DIR\"), \"/first.rs\"));\npub fn").commit();
    lab.write("name.txt", "second").run("prove").exits(1).says("cargo test");
    lab.write("name.txt", "first").edit("build.rs", "{name}.rs", "{name}.txt").run("prove").exits(1).says("cargo test");
}

#[test]
fn work_that_a_kill_left_in_the_seat_is_taken_up_after_another_spec_and_a_clean() {
    let lab = installed_project();
    needing(&lab, "one", "");
    needing(&lab, "two", "");
    let mut killed = lab.start_run("one", "touch one $SHARED/there; sleep 617");
    eventually("the agent wrote", || lab.exists("../shared/there"));
    lab.signal(&killed, "KILL");
    killed.wait().unwrap();
    eventually("the agent ended", || !lab.is_running("sleep 617"));

    lab.run_with("two", "test -f one || touch two").ends("proven", 0);
    lab.run("runs clean").ok().says("1 uncommitted file");
    let run = lab.run_with("one", "sh suite.sh agent && test -f one").ends("proven", 0);
    assert_eq!(lab.git(&format!("diff --name-only HEAD {}", run["branch"])), "one");
}

#[test]
fn the_cache_shows_in_doctor_keeps_to_its_limit_and_is_emptied_by_clean() {
    let lab = installed_project();
    lab.write("one", "").json("prove");
    lab.run("doctor").says("1 warm copy").says("of 20 GB");
    lab.run("runs clean").ok();
    assert_eq!(lab.sh(&format!("ls {CACHE}")).stdout, "");

    // There is room for one project's copy, and not for two.
    lab.write("large", "x".repeat(200_000)).commit().write("two", "").policy("cache_gb = 0.001", "").json("prove");
    let first = lab.sh(&format!("ls {CACHE}/*/warm.json")).ok().stdout;
    lab.sh("cp -r . ../second && loop-factory -C ../second prove").ok();
    let second = lab.sh(&format!("ls {CACHE}/*/warm.json")).ok().stdout;
    assert!(second.lines().count() == 1 && second != first, "{first}{second}");

    let before = installs(&lab);
    lab.policy("cache_gb = 0", "").json("prove");
    assert_eq!(installs(&lab), before + 2);
}

#[test]
fn a_damaged_warm_copy_costs_only_time() {
    for damage in
        ["echo '{' > warm.json", "rm -r files", "rm -r home", "echo x > spare-candidate/twins", "rm -r spare-*/git"]
    {
        let lab = installed_project();
        lab.write("one", "").json("prove");
        lab.sh(&format!("cd {CACHE}/*-1 && {damage}")).ok();
        assert_eq!(lab.json("prove --verify 'sh suite.sh && test -f one'")["outcome"], "proven", "{damage}");
    }
}
