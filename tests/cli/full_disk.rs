//! A step that fails on a full disk is undone or can be resumed.
//!
//! The disk is a real tmpfs. Its free space goes from none to enough, by single pages if `EVERY_STEP` is set.

use std::process::Command;

use crate::crashes::recovery::{Case, is_every_step};
use crate::lab::{Lab, Ran};
use crate::run_lab::NEEDS_DONE;

const PAGE: u64 = 4096;
const ROOMY: u64 = 64 << 20;
/// Set for a test that runs in a namespace of its own, where its temp folder is the small disk.
const DISK: &str = "LOOP_FACTORY_TEST_DISK";

/// Runs the calling test again where it may mount a disk, and there gives it a lab on that disk.
fn on_a_small_disk(test: impl FnOnce(&Lab)) {
    if let Ok(disk) = std::env::var(DISK) {
        return test(&Lab::new().with_env("TMPDIR", &disk));
    }
    let disk = tempfile::tempdir().unwrap();
    let name = std::thread::current().name().unwrap().to_owned();
    let mount = format!("mount -t tmpfs -o size={ROOMY} small \"$TMPDIR\" && exec \"$@\"");
    let output = Command::new("unshare")
        .args(["--map-root-user", "--mount", "sh", "-c", &mount, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(["--ignored", "--nocapture", "--exact", &name])
        .envs([(DISK, disk.path()), ("TMPDIR", disk.path())])
        .output()
        .expect("this test needs `unshare`");
    let printed = String::from_utf8_lossy(&output.stdout);
    print!("{printed}");
    assert!(printed.contains("ok. 1 passed"), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Leaves this many bytes free for as long as the work takes.
fn with_room<T>(free: u64, work: impl FnOnce() -> T) -> T {
    let disk = std::env::var(DISK).unwrap();
    let resize = |size: u64| {
        let options = format!("remount,size={size}");
        assert!(Command::new("mount").args(["-o", &options, "small", &disk]).status().unwrap().success());
    };
    let used = Command::new("df").args(["--output=used", "-B1", &disk]).output().unwrap().stdout;
    let used: u64 = String::from_utf8(used).unwrap().lines().last().unwrap().trim().parse().unwrap();
    resize(used + free);
    let result = work();
    resize(ROOMY);
    result
}

/// Gives the command more room each time, until it succeeds. `while_full` checks what each failure left.
fn fills(lab: &Lab, line: &str, result: &str, while_full: &dyn Fn() -> Result<(), String>) {
    let case = Case::save(lab, line, result);
    lab.run(line).ok();
    let expected = case.outcome();
    let mut faults = Vec::new();
    let mut failures = 0;
    let mut pages = 0;
    loop {
        case.restore();
        let (first, last) = with_room(pages * PAGE, || {
            let first = lab.run(line);
            let second = (first.code != Some(0)).then(|| lab.run(line));
            (says_why(&first), second.unwrap_or(first))
        });
        let held = first.and(says_why(&last)).and(while_full()).and(case.recovers(&last, &expected));
        if let Err(why) = held {
            faults.push(format!("with {pages} pages free: {why}"));
        }
        if last.code == Some(0) {
            break;
        }
        failures += 1;
        pages += if is_every_step() { 1 } else { 1 + pages.min(6) };
        assert!(pages < 500, "{line} never has enough room\n{}", faults.join("\n"));
    }
    println!("full disk: {failures} sizes were too small for {line}");
    assert!(faults.is_empty() && failures > 0, "{line}\n{}", faults.join("\n"));
}

fn says_why(ran: &Ran) -> Result<(), String> {
    let printed = format!("{}{}", ran.stdout, ran.stderr);
    if ran.code == Some(0) || (ran.code == Some(1) && printed.contains("the disk is full")) {
        Ok(())
    } else {
        Err(printed)
    }
}

/// A candidate in review that rewrites `code` with several pages, removes `gone`, and adds `done` and `sub/new`.
fn add_candidate(lab: &Lab) {
    lab.write("code", "old\n").write("gone", "old\n").write("other", "old\n").spec("a", NEEDS_DONE).commit();
    let work = "yes new | head -n 30000 > code; rm gone; mkdir sub; cp code sub/new; echo work > done";
    lab.run_with("a", work).ends("proven", 0);
    lab.write("other", "an edit of the user's\n");
}

const LANDED: &str = "git rev-list --count HEAD; git status --porcelain; wc code sub/new; cat done other";

/// What git says of all but the factory's own files.
fn code_status(lab: &Lab) -> String {
    lab.git("status --porcelain -- . ':!factory'")
}

#[test]
#[ignore = "needs a user namespace, to mount a small disk"]
fn an_acceptance_is_undone_or_committed_whole_and_the_same_command_finishes_it() {
    on_a_small_disk(|lab| {
        add_candidate(lab);
        let is_whole = || match code_status(lab) {
            status if status == " M other" => Ok(()),
            status => Err(format!("it is half applied:\n{status}")),
        };
        fills(lab, "archive a --accepted", LANDED, &is_whole);
    });
}

#[test]
#[ignore = "needs a user namespace, to mount a small disk"]
fn each_act_in_the_checkout_finishes_once_there_is_room() {
    on_a_small_disk(|lab| {
        lab.spec("a", "").write("work", "mine\n");
        for line in ["dispatch a --stage", "verify a", "review a", "reject a --reason Again", "archive a --accepted"] {
            fills(lab, line, "cat work; grep -c '\"reason\":\"Again' factory/events/a.jsonl", &|| Ok(()));
        }
    });
}

#[test]
#[ignore = "needs a user namespace, to mount a small disk"]
fn a_run_finishes_once_there_is_room_and_keeps_what_its_agent_wrote() {
    on_a_small_disk(|lab| {
        lab.spec("a", NEEDS_DONE).commit();
        // An agent that has finished once does nothing the next time, so its first work must have been kept.
        let agent = lab
            .agent("test -e $SHARED/paid || { yes work | head -n 9000 > part && mv part done && touch $SHARED/paid; }");
        fills(
            lab,
            &format!("run a --accept {agent}"),
            "git rev-list --count HEAD; git status --porcelain; wc done",
            &|| Ok(()),
        );
    });
}

#[test]
#[ignore = "needs a user namespace, to mount a small disk"]
fn a_person_s_edits_in_try_outlast_a_full_disk() {
    on_a_small_disk(|lab| {
        lab.spec("a", NEEDS_DONE).commit().run_with("a", "echo work > done").ends("proven", 0);
        fills(lab, "try a", "cat $(loop-factory try a)/done", &|| Ok(()));
        lab.run("try a -- sh -c 'echo mine >> done'").ok();
        fills(lab, "verify a", "git show loop-factory/a:done; cat $(loop-factory try a)/done", &|| Ok(()));
    });
}

#[test]
#[ignore = "needs a user namespace, to mount a small disk"]
fn a_work_tree_on_another_disk_than_its_git_directory_takes_a_candidate() {
    on_a_small_disk(|lab| {
        add_candidate(lab);
        let elsewhere = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        lab.git("config core.worktree \"$PWD\"");
        lab.sh(&format!("mv .git {0}/git && echo 'gitdir: {0}/git' > .git", elsewhere.path().display())).ok();
        with_room(8 * PAGE, || lab.run("archive a --accepted")).exits(1).says("the disk is full");
        assert_eq!(code_status(lab), " M other");
        lab.run("archive a --accepted").ok();
        assert_eq!(lab.git("status --porcelain"), " M other");
    });
}

fn with_candidate() -> Lab {
    let lab = Lab::new();
    add_candidate(&lab);
    lab
}

#[test]
fn a_git_that_dies_while_it_writes_the_files_leaves_none_cut_short_and_no_lock() {
    let lab = with_candidate();
    // Git has written the other files by then.
    lab.write(".git/info/attributes", "sub/new filter=fatal\n");
    lab.git("config filter.fatal.smudge 'kill -9 $PPID'");
    lab.run("archive a --accepted").exits(1);
    assert_eq!((code_status(&lab), lab.exists(".git/index.lock")), (" M other".into(), false));
    lab.git("config --unset filter.fatal.smudge");
    lab.run("archive a --accepted").ok();
    assert_eq!(lab.git("status --porcelain"), " M other");
}

#[test]
fn another_git_s_lock_is_named_and_left_and_the_files_go_back() {
    let lab = with_candidate();
    lab.write(".git/index.lock", "").run("archive a --accepted").exits(1).says("index.lock exists");
    assert_eq!((code_status(&lab), lab.exists(".git/index.lock")), (" M other".into(), true));
    lab.sh("rm .git/index.lock").ok();
    lab.run("archive a --accepted").ok();
}

/// Runs a shell line just before the user's branch would move, and then keeps it from moving.
fn before_the_commit(lab: &Lab, line: &str) {
    let hook = format!("[ $1 = prepared ] && grep -q refs/heads/main || exit 0\nrm $0\n{line}\nexit 1");
    lab.script(".git/hooks/reference-transaction", &hook);
}

#[test]
fn undoing_leaves_a_file_that_a_person_saved_meanwhile() {
    let lab = with_candidate();
    before_the_commit(&lab, "echo mine > code");
    lab.run("archive a --accepted").exits(1);
    assert_eq!((code_status(&lab), lab.read("code")), (" M code\n M other".into(), "mine\n".into()));
    assert_eq!(lab.git("diff --cached --name-only"), "");
}

#[test]
fn an_edit_made_after_a_kill_is_in_the_way_even_if_it_looks_like_a_file_cut_short() {
    let lab = with_candidate();
    before_the_commit(&lab, "kill -9 $(ps -o ppid= -p $PPID)");
    assert_eq!(lab.run("archive a --accepted").code, None);
    lab.write("code", "new\n").run("archive a --accepted").exits(3).says("in the way: code");
    assert_eq!(lab.read("code"), "new\n");
    lab.write("code", "old\n").run("archive a --accepted").ok();
    assert_eq!(lab.git("status --porcelain"), " M other");
}

#[test]
fn what_is_in_the_way_is_named_whatever_its_name_or_kind_and_every_kind_of_change_lands() {
    let lab = Lab::new();
    for path in ["it's.lock", "hidden", "staged", "file", "folder/inner", "tool"] {
        lab.write(path, "old\n");
    }
    lab.spec("a", NEEDS_DONE).commit();
    let work = "echo new | tee it*.lock hidden staged done $(printf 'caf\\351'); rm -r file folder; mkdir file fresh; \
        touch file/inner folder fresh/inner; chmod +x tool; ln -s done link; echo 'done eol=crlf' > .gitattributes";
    lab.tools("tee").run_with("a", work).ends("proven", 0);
    for (edit, named, undo) in [
        ("echo mine > \"it's.lock\"", "way: it's.lock", "git checkout \"it's.lock\""),
        ("git update-index --assume-unchanged hidden; echo mine > hidden", "way: hidden", "echo old > hidden"),
        ("echo mine > staged; git add staged; echo old > staged", "way: staged", "git add staged"),
        ("echo mine > folder/mine", "folder/mine is not tracked", "rm folder/mine"),
        ("ln -s ../home fresh", "fresh is not tracked", "rm fresh"),
    ] {
        lab.sh(edit).ok();
        lab.run("archive a --accepted").exits(3).says(named);
        lab.sh(undo).ok();
    }
    lab.run("archive a --accepted").ok();
    assert_eq!((lab.git("status --porcelain"), lab.read("done")), (String::new(), "new\r\n".into()));
    lab.sh("test -x tool && test -L link && test -f folder && test -f file/inner && test -f $(printf 'caf\\351')").ok();
}

#[test]
fn publishing_that_is_killed_as_its_push_arrives_is_finished_by_the_same_command() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).with_remote();
    lab.script("../remote.git/hooks/post-receive", "rm $0; kill -9 $(cat $SHARED/pid)");
    let line = format!("run a --publish {}", lab.agent("touch done"));
    assert_eq!(lab.sh(&format!("echo $$ > $SHARED/pid; exec loop-factory {line}")).code, None);
    let pushed = lab.on_remote("rev-parse loop-factory/pr.a");
    assert_eq!(lab.run(&format!("{line} --json")).ends("proven", 0)["published"], true);
    assert_eq!((lab.on_remote("rev-parse loop-factory/pr.a"), lab.calls().len()), (pushed, 1));
    assert_eq!(lab.git("status --porcelain"), "");
}
