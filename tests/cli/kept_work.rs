//! Nothing that holds unmerged work is deleted unasked, and a repository that moves keeps its workspaces.

use std::process::Child;

use crate::lab::{Lab, Ran, eventually};
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// Says that it has begun, and waits until it is told to go on.
const PAUSE: &str = "echo . > $SHARED/there; until [ -f $SHARED/go ]; do sleep 0.05; done";

/// `a` waits in review, having added `done` and changed `code`. Its check pauses once `pause` is committed.
fn in_review() -> Lab {
    let lab = Lab::new();
    let check = format!("verification: 'test -f done && if [ -f pause ]; then {PAUSE}; fi'");
    lab.write("code", "old\n").write(".gitignore", "notes/\nnode_modules/\n").spec("a", &check).commit();
    lab.run_with("a", "touch done; echo new > code").ends("proven", 0);
    lab
}

/// Runs a shell line in `try`, and gives its folder.
fn in_try(lab: &Lab, line: &str) -> String {
    let tried = lab.run(&format!("try a --json -- sh -ec '{line}'")).ok().json();
    tried["path"].as_str().unwrap().to_owned()
}

fn paused(lab: &Lab, line: &str) -> Child {
    let child = lab.start(line);
    eventually("it pauses", || !lab.shared("there").is_empty());
    child
}

fn go_on(lab: &Lab, child: Child) -> Ran {
    lab.write("../shared/go", "");
    Ran::of(child)
}

fn branches(lab: &Lab) -> String {
    lab.git("branch --list --format='%(refname:short)' 'loop*'")
}

fn move_to(lab: &mut Lab, command: &str, name: &str) {
    let place = lab.root.join(name);
    lab.sh(&format!("cd .. && {command} '{}' '{}'", lab.repo.display(), place.display())).ok();
    lab.repo = place;
}

/// Leaves the workspaces as 0.1.0 did, with nothing to say whose they are.
fn as_released(lab: &Lab) {
    lab.sh("rm -r .git/loop-factory/workspaces ../home/.local/state/loop-factory/workspaces/*/.owner.json").ok();
}

/// A shell line that adds a commit to the candidate's branch.
const ADD_A_COMMIT: &str = "git update-ref refs/heads/loop-factory/a \
    $(git commit-tree -p loop-factory/a -m late 'loop-factory/a^{tree}')";

#[test]
fn what_a_person_put_aside_in_try_outlives_the_acceptance_and_runs_clean() {
    let commit = "echo precious > code; git commit -qam mine";
    for (line, read_back) in [
        ("echo precious > code; git stash -q", "git stash show -p"),
        ("echo precious > fresh; git stash -qu", "git show stash^3:fresh"),
        (&format!("git switch -qc side; {commit}; git switch -q work"), "git show side:code"),
        (&format!("git switch -qc side; {commit}; git switch -q work; git gc -q"), "git show side:code"),
        (&format!("git switch -q --detach; {commit}; git switch -q work"), "git show HEAD@{1}:code"),
        ("mkdir notes; echo precious > notes/mine.md", "cat notes/mine.md"),
    ] {
        let lab = in_review();
        let folder = in_try(&lab, line);
        let accepted = lab.run("archive a --accepted --json").ok().says("deleting it would lose").json();
        assert!(folder.starts_with(accepted["kept"][0]["place"].as_str().unwrap()), "{line}");
        assert_eq!((lab.state("a"), lab.read("code")), ("archive".into(), "new\n".into()));
        assert_eq!(lab.json("runs clean")["kept"][0]["id"], "a", "{line}");
        lab.git("gc -q --prune=now");
        lab.sh(&format!("cd {folder} && {read_back}")).ok().says("precious");

        lab.run("runs clean a --force").ok();
        assert_eq!((branches(&lab), lab.workspaces()), (String::new(), String::new()));
    }
}

#[test]
fn a_try_that_holds_nothing_of_its_own_goes_with_the_acceptance() {
    for line in [
        "mkdir node_modules; touch node_modules/built",
        "echo mine > code; git stash -q; git stash drop -q; git branch same",
        "echo mine > code; git commit -qam mine",
        "git switch -qc side; echo mine > code; git commit -qam mine",
    ] {
        let lab = in_review();
        in_try(&lab, line);
        lab.run("verify a").ok();
        assert_eq!(lab.json("archive a --accepted").get("kept"), None, "{line}");
        assert_eq!((branches(&lab), lab.workspaces()), (String::new(), String::new()));
    }
}

#[test]
fn a_file_saved_while_archive_checks_stops_the_acceptance() {
    let lab = in_review();
    let folder = in_try(&lab, "true");
    let head = lab.write("pause", "").commit().head();
    let archive = paused(&lab, "archive a --accepted");
    lab.write(&format!("{folder}/code"), "late\n");
    go_on(&lab, archive).exits(3).says("hand-edits");
    assert_eq!((lab.head(), lab.state("a")), (head, "review".into()));
    lab.run("verify a").ok();
    lab.run("archive a --accepted").ok();
    assert_eq!(lab.read("code"), "late\n");
}

#[test]
fn a_commit_on_the_branch_while_archive_checks_stops_the_acceptance() {
    let lab = in_review();
    let head = lab.write("pause", "").commit().head();
    let archive = paused(&lab, "archive a --accepted");
    lab.sh(ADD_A_COMMIT).ok();
    go_on(&lab, archive).exits(3).says("its work has changed");
    assert_eq!((lab.head(), lab.git("log -1 --format=%s loop-factory/a")), (head, "late".into()));
}

#[test]
fn what_arrives_as_the_acceptance_commits_is_kept() {
    let on_commit = |lab: &Lab, line: &str| {
        let hook = format!("[ $1 = committed ] && grep -q refs/heads/main && {line}; true");
        lab.script(".git/hooks/reference-transaction", &hook);
    };
    let lab = in_review();
    on_commit(&lab, ADD_A_COMMIT);
    lab.run("archive a --accepted").ok().says("unmerged commits on loop-factory/a");
    lab.run("runs clean a").exits(3);
    assert_eq!(lab.git("log -1 --format=%s loop-factory/a"), "late");

    let lab = in_review();
    let file = format!("{}/late", in_try(&lab, "true"));
    on_commit(&lab, &format!("echo saved > {file}"));
    lab.run("archive a --accepted").ok().says("1 uncommitted file");
    assert_eq!(lab.read(&file), "saved\n");
}

#[test]
fn a_command_that_still_runs_in_try_stops_the_acceptance_and_the_cleaning() {
    let lab = in_review();
    let command = paused(&lab, &format!("try a -- sh -c '{PAUSE}; echo late > code'"));
    lab.run("archive a --accepted").exits(3).says("in-use");
    lab.run("runs clean a --force").exits(3).says("still running");
    lab.run("try a -- ls").ok();
    lab.run("verify a").ok();
    go_on(&lab, command).ok();
    lab.run("verify a").ok();
    lab.run("archive a --accepted").ok();
    assert_eq!(lab.read("code"), "late\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_that_works_in_the_folder_keeps_it() {
    let lab = in_review();
    let folder = in_try(&lab, "true");
    let line = format!("cd {folder}; {PAUSE}; echo late > code");
    let shell = lab.command("/bin/sh").args(["-c", &line]).spawn().unwrap();
    eventually("it pauses", || !lab.shared("there").is_empty());
    lab.run("archive a --accepted").ok().says("the working directory of process");
    go_on(&lab, shell).ok();
    assert_eq!(lab.read(&format!("{folder}/code")), "late\n");
}

#[test]
fn try_moves_on_to_a_newer_tip_only_once_it_is_idle_and_keeps_what_was_there() {
    let lab = in_review();
    in_try(&lab, "echo stashed > code; git stash -q; mkdir notes; echo noted > notes/mine.md");
    let command = paused(&lab, &format!("try a -- sh -c '{PAUSE}'"));
    lab.run("reject a --reason Again").ok();
    lab.run_with("a", "echo newer > code").ends("proven", 0);
    assert_eq!(lab.json("try a")["outdated"], true);
    go_on(&lab, command).ok();

    let tried = lab.run("try a --json -- grep newer code").ok().says("notes/mine.md").says("stash@{0}").json();
    assert_eq!(tried["outdated"], false);
    lab.run("archive a --accepted").ok();
    lab.sh("grep -rq stashed .git/loop-factory/left-out && grep -rq noted .git/loop-factory/left-out").ok();
}

#[test]
fn a_folder_whose_state_is_damaged_is_not_taken_for_empty() {
    let lab = in_review();
    let folder = in_try(&lab, "echo mine > code");
    lab.write(&format!("{folder}/../state.json"), "{");
    for line in ["archive a --accepted", "try a", "runs clean a"] {
        lab.run(line).exits(3).says("cannot be read");
    }
    assert_eq!(lab.read(&format!("{folder}/code")), "mine\n");
    lab.sh(&format!("rm -r {}", folder.strip_suffix("/person/files").unwrap())).ok();
    lab.run("archive a --accepted").ok();
}

#[test]
fn the_host_runs_nothing_that_the_git_of_try_is_set_up_to_run() {
    let lab = in_review();
    let hook = "git config core.fsmonitor \"touch $SHARED/ran\"";
    in_try(&lab, &format!("echo mine > code; git stash -q; {hook}"));
    lab.run("archive a --accepted").ok().says("stash@{0}");
    assert!(!lab.exists("../shared/ran"));
}

#[test]
fn withdrawing_keeps_the_edits_in_try_and_the_branch() {
    let lab = in_review();
    let folder = in_try(&lab, "echo mine > extra");
    lab.run("withdraw a --reason Later").ok();
    lab.run("runs clean a").exits(3).says("unmerged commits").says("extra");
    assert_eq!(lab.read(&format!("{folder}/extra")), "mine\n");
}

/// `a` has halted, and its agent's folder, which is returned, holds the uncommitted file `stray`.
fn unfinished() -> (Lab, String) {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).commit().run_with("a", "touch half").ends("halted", 4);
    let folder = format!("{}/agent/files", lab.json("runs show a")["workspace"].as_str().unwrap());
    lab.write(&format!("{folder}/stray"), "precious\n");
    (lab, folder)
}

#[test]
fn a_new_run_spares_what_the_last_left_and_it_cannot_take_in() {
    for upset in
        [ADD_A_COMMIT, "git branch -qD loop-factory/a", "git branch -qD loop-factory/a; rm -r .git/loop-factory"]
    {
        let (lab, folder) = unfinished();
        lab.sh(upset).ok();
        lab.run_with("a --accept", "touch done").says("stray").ends("proven", 0);
        assert_eq!((lab.state("a"), lab.read(&format!("{folder}/stray"))), ("archive".into(), "precious\n".into()));
    }
}

#[test]
fn after_a_move_the_edits_in_try_are_found_and_its_git_works() {
    let across_file_systems = "sh -c 'cp -r \"$0\" \"$1\" && rm -rf \"$0\"'";
    for (command, is_released) in [("mv", false), ("mv", true), (across_file_systems, false)] {
        let mut lab = in_review();
        in_try(&lab, "echo stashed > code; git stash -q; echo mine > code");
        if is_released {
            as_released(&lab);
        }
        move_to(&mut lab, command, "renamed");
        lab.run("archive a --accepted").exits(3).says("hand-edits");
        lab.run("try a -- sh -c 'git log --oneline && git stash show -p'").ok().says("+stashed");
        lab.run("verify a").ok();
        lab.run("archive a --accepted").ok();
        assert_eq!(lab.read("code"), "mine\n");
    }
}

#[test]
fn after_a_move_filters_run_where_the_repository_is_now() {
    let mut lab = Lab::new();
    lab.git("config filter.up.clean 'tr a-z A-Z' && git config filter.up.smudge 'tr A-Z a-z'");
    lab.git("config filter.up.required true");
    lab.write(".gitattributes", "code filter=up\n").write("code", "old\n").spec("a", NEEDS_DONE).commit();
    lab.run_with("a", "touch done").ends("proven", 0);
    in_try(&lab, "echo mine > code");
    move_to(&mut lab, "mv", "renamed");
    lab.run("verify a").ok();
    assert_eq!(lab.git("show loop-factory/a:code"), "MINE");
}

#[test]
fn after_a_move_an_unfinished_run_goes_on_and_a_new_repository_in_its_place_is_a_stranger() {
    let (mut lab, folder) = unfinished();
    move_to(&mut lab, "mv", "renamed");
    lab.git("clone -q . ../repo");
    lab.run(&format!("-C ../repo run a --accept {}", lab.agent("touch done"))).ok();
    assert!(!lab.exists("../repo/stray"));

    assert!(folder.starts_with(lab.json("runs show a")["workspace"].as_str().unwrap()));
    let run = lab.run_with("a", "git log --oneline && touch done").ends("proven", 0);
    assert_eq!((lab.on_branch(&run, "stray"), lab.workspaces()), ("precious".into(), String::new()));
}

#[test]
fn a_copy_of_the_repository_neither_uses_nor_deletes_the_original_s_workspaces() {
    for (is_released, is_moved) in [(false, false), (true, false), (false, true)] {
        let (mut lab, folder) = unfinished();
        let tried = in_try(&lab, "echo mine > extra");
        if is_released {
            as_released(&lab);
        }
        lab.sh("cp -r . ../copy").ok();
        if is_moved {
            move_to(&mut lab, "mv", "renamed");
        }
        assert!(lab.json("-C ../copy runs show a")["workspace"].is_null());
        assert_ne!(lab.json("-C ../copy try a")["path"], tried);
        lab.run(&format!("-C ../copy run a {}", lab.agent("touch done copied"))).ok();
        lab.run("-C ../copy runs clean a --force").ok();
        assert!(!lab.exists(&format!("{folder}/copied")));

        let run = lab.run_with("a", "touch done").ends("proven", 0);
        assert_eq!([lab.on_branch(&run, "stray"), lab.on_branch(&run, "extra")], ["precious", "mine"]);
    }
}

#[test]
fn every_work_tree_sees_the_edits_in_try() {
    let lab = in_review();
    in_try(&lab, "echo mine > code");
    lab.commit().git("worktree add -q ../second");
    assert_holds(lab.run("-C ../second archive a --accepted").exits(3).stderr, "hand-edits");
}

#[test]
fn what_verify_cannot_take_from_try_is_flagged_until_it_is_moved() {
    let lab = in_review();
    in_try(&lab, "mkdir notes; echo precious > notes/mine.md");
    lab.run("verify a").ok().says("notes/mine.md: git ignores it");
    lab.run("CI=true archive a --accepted").exits(3).says("flagged");
    in_try(&lab, "mv notes/mine.md .");
    lab.run("verify a").ok();
    assert!(!lab.run("show a").ok().stdout.contains("left-out"));
    lab.run("archive a --accepted").ok();
    assert_eq!(lab.read("mine.md"), "precious\n");
}

#[test]
fn a_person_s_scratch_files_and_databases_are_not_taken_for_output() {
    for path in ["tmp/draft.txt", "notes/orders.db"] {
        let lab = in_review();
        lab.write(".git/info/exclude", "tmp/\n");
        let folder = in_try(&lab, &format!("mkdir tmp notes; echo precious > {path}"));
        lab.run("archive a --accepted").ok().says(path);
        assert_eq!(lab.read(&format!("{folder}/{path}")), "precious\n");
    }
}

#[test]
fn edits_to_a_withdrawn_candidate_are_kept_out_of_the_next_and_named() {
    let lab = in_review();
    in_try(&lab, "echo precious > extra");
    lab.run("withdraw a --reason Wrong").ok();
    assert_eq!(lab.run_with("a --accept", "touch done").says("(extra)").ends("proven", 0)["accepted"], true);
    assert!(!lab.exists("extra"));
    lab.sh("grep -rq precious ../home/.local/state").ok();
}
