//! Accepting a candidate, and a person's hands on one.

use crate::lab::Lab;
use crate::run_lab::{NEEDS_DONE, assert_holds};

/// `a` waits in review, having added `done` and changed `code`.
fn in_review(keys: &str) -> Lab {
    let lab = Lab::new();
    lab.write("code", "old\n").write("other", "old\n").write(".gitignore", "").spec("a", keys).commit();
    lab.run_with("a", "touch done; echo new > code").ends("proven", 0);
    lab
}

#[test]
fn acceptance_is_one_commit_of_code_spec_and_records_and_other_edits_stay() {
    let lab = in_review(NEEDS_DONE);
    let base = lab.write("later", "").commit().head();
    lab.write("other", "mine\n").write("staged", "").git("add staged");
    lab.run("diff a").ok().says("+new");
    lab.run("archive a --accepted").ok().says("checking the merge");
    assert_eq!(
        (lab.git("rev-parse HEAD^"), lab.read("code"), lab.state("a")),
        (base.clone(), "new\n".into(), "archive".into())
    );
    assert_eq!(lab.git("status --porcelain"), " M other\nA  staged");
    assert_eq!(lab.git("log -1 --format=%an%n%B"), "Test\nTitle of a\n\n- It works.\n\nSpec: a\nProof: base-red");
    assert_eq!((lab.git("branch --list 'loop*'"), lab.workspaces()), (String::new(), String::new()));

    lab.git("clone -q . ../clone");
    lab.run(&format!("-C ../clone check --strict --base {base}")).ok();
    lab.run(&format!("-C ../clone verify --base {base}")).ok().says("green a");
}

#[test]
fn git_s_messages_are_understood_in_any_language_and_its_hooks_keep_their_character_set() {
    let lab = in_review(NEEDS_DONE);
    let translating = r#"echo "${LC_ALL:-${LC_CTYPE:-$LANG}}" >> "$HOME/character-sets"
case "${LC_ALL:-${LC_MESSAGES:-$LANG}} $*" in de*" read-tree -m -u "*)
  echo 'Fehler: Eintrag „code“ ist nicht aktuell.' >&2; exit 128
esac
exec "$HOME/../real/git" "$@""#;
    lab.sh("mkdir ../real && mv ../bin/git ../real/git").ok();
    lab.script("../bin/git", translating).write("code", "mine\n");
    for locale in ["LANG=de_DE.UTF-8", "LANG=C LC_CTYPE=C LC_ALL=de_DE.UTF-8"] {
        lab.run(&format!("{locale} archive a --accepted")).exits(3).says("in the way: code");
    }
    assert!(lab.read("../home/character-sets").lines().all(|set| set == "de_DE.UTF-8"));
}

#[test]
fn a_red_merge_a_local_edit_or_an_ignored_file_in_the_way_changes_nothing() {
    let lab = in_review("verification: test -f done && test ! -f poison");
    let refused = |why: &str| {
        let (head, code) = (lab.head(), lab.git("status --porcelain -- . ':!factory'"));
        lab.run("archive a --accepted").exits(3).says(why);
        assert_eq!(
            (lab.head(), lab.git("status --porcelain -- . ':!factory'"), lab.state("a")),
            (head, code, "review".into())
        );
    };
    lab.write("code", "mine\n");
    refused("in the way: code");
    lab.write("code", "old\n").write(".gitignore", "done\n").write("done", "precious");
    refused("done is not tracked");
    lab.sh("rm done").ok();
    lab.write("poison", "").commit();
    refused("checks-green");
    lab.git("rm -q poison && git commit -qm cure");
    lab.run("archive a --accepted").ok();
    lab.run("check --strict").ok();
}

#[test]
fn a_conflict_returns_the_spec_to_active_and_an_agent_resolves_it() {
    let lab = in_review(NEEDS_DONE);
    lab.write("code", "theirs\n")
        .commit()
        .run("archive a --accepted")
        .exits(3)
        .says("conflicts with the current branch in code");
    assert_eq!((lab.state("a"), lab.read("code")), ("active".into(), "theirs\n".into()));
    let run =
        lab.run_with("a --rebase", "[ $N = 2 ] && grep -q '<<<<' code && echo both > code; true").ends("proven", 0);
    assert_eq!(run["iterations"], 2);
    assert_holds(lab.shared("a.2"), "conflict markers are left");
    lab.run("archive a --accepted").ok();
    assert_eq!(lab.read("code"), "both\n");
}

#[test]
fn an_acceptance_killed_after_its_commit_is_finished_by_the_same_command() {
    let lab = in_review(NEEDS_DONE);
    let kill = "[ $1 = committed ] && grep -q refs/heads/main && kill -9 $(ps -o ppid= -p $PPID); true";
    lab.script(".git/hooks/reference-transaction", kill);
    assert_eq!(lab.run("archive a --accepted").code, None);
    let head = lab.head();
    assert_eq!(lab.state("a"), "review");
    lab.sh("rm .git/hooks/reference-transaction").ok();
    lab.run("archive a --accepted").ok();
    assert_eq!((lab.head(), lab.state("a"), lab.git("status --porcelain")), (head, "archive".into(), String::new()));
}

#[test]
fn the_message_is_a_template_and_no_commit_leaves_all_staged() {
    let lab = in_review(NEEDS_DONE);
    let head = lab.head();
    lab.run("archive a --accepted --no-commit").ok();
    assert_eq!(
        (lab.head(), lab.git("diff --name-only"), lab.git("ls-files -o --exclude-standard")),
        (head, String::new(), String::new())
    );
    assert_holds(lab.git("diff --cached --name-only"), "code\ndone\nfactory/events/a.jsonl");

    lab.write("factory/templates/commit.md", "feat({{ spec.id }}): {{ spec.title }}\n").commit();
    lab.spec("b", "verification: test -f b").run_with("b --accept", "touch b").ends("proven", 0);
    assert_eq!(lab.git("log -1 --format=%B"), "feat(b): Title of b");
}

#[test]
fn accept_takes_only_low_risk_work_and_unblocks_what_depends_on_it() {
    let lab = Lab::new();
    lab.spec("a", "verification: test -f a").spec("b", "depends_on: [a]\nverification: test -f a -a -f b");
    lab.spec("c", "risk: medium\nverification: test -f c")
        .spec("d", "depends_on: [c]")
        .spec("e", "verification: test -f e");
    lab.run_with("--all --accept --jobs 3", "touch $S")
        .outcomes(&["proven", "proven", "proven", "skipped", "proven"], 0);
    assert_eq!(["a", "b", "c", "d", "e"].map(|id| lab.state(id)), ["archive", "archive", "review", "inbox", "archive"]);
    assert_eq!(lab.git("rev-list --count HEAD"), "4");

    lab.settings("accept = 'human'").spec("f", "verification: test -f f");
    assert_eq!(lab.run_with("f --accept", "touch $S").ends("proven", 0)["accepted"], false);
}

#[test]
fn an_agent_in_a_chat_cannot_accept_by_editing_the_flags_out_of_the_record() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).run_with("a", "touch done CLAUDE.md").ends("proven", 0);
    lab.run("CLAUDECODE=1 archive a --accepted").exits(3).says("is flagged");
    let path = lab.sh("ls factory/runs/*").stdout.trim().to_owned();
    let mut manifest: serde_json::Value = serde_json::from_str(&lab.read(&path)).unwrap();
    manifest["run"]["candidate"]["flags"] = serde_json::json!([]);
    lab.write(&path, manifest.to_string())
        .run("CLAUDECODE=1 archive a --accepted")
        .exits(3)
        .says("not checked on this machine");
    lab.run("archive a --accepted").ok();
}

#[test]
fn a_rejection_is_picked_up_with_its_reason() {
    let lab = in_review(NEEDS_DONE);
    lab.run("reject a --reason 'Name it better'").ok();
    let run = lab.run_with("--all", "echo better >> code").ends("proven", 0);
    assert_holds(lab.shared("a.1"), "Name it better");
    assert_eq!(lab.on_branch(&run, "code"), "new\nbetter");
}

#[test]
fn an_edit_in_try_is_taken_in_by_verify_as_the_person_s_own() {
    let lab = in_review(NEEDS_DONE);
    lab.run("try a -- grep new code").ok();
    lab.run("try a -- sh -c 'rm done; echo polished > code; exit 3'").exits(1);
    lab.run("archive a --accepted").exits(3).says("hand-edits");
    lab.run("verify a").exits(1).says("red a");
    assert_eq!(lab.state("a"), "active");

    let folder = lab.run("try a").ok().stdout.trim().to_owned();
    lab.write(&format!("{folder}/done"), "").run("verify a").ok().says("green a");
    assert_eq!((lab.state("a"), lab.git("log -1 --format=%an loop-factory/a")), ("review".into(), "Test".into()));
    lab.run("archive a --accepted").ok();
    assert_eq!((lab.read("code"), lab.calls().len()), ("polished\n".into(), 1));
    assert_holds(lab.git("log -1 --format=%B"), "Edited-by: Test");
}

#[test]
fn manual_work_needs_a_real_diff_and_a_human() {
    let lab = Lab::new();
    lab.spec("docs", "verification: manual").run_with("docs", "").says("nothing was changed").ends("halted", 4);
    lab.run("archive docs --accepted").exits(3).says("nothing has changed");
    assert_eq!(lab.run_with("docs --accept", "echo words > guide.md").ends("unproven", 0)["accepted"], false);
    lab.run("verify docs").ok().says("[ ] It works.");
    lab.run("CI=1 archive docs --accepted").exits(3).says("verified by hand");
    lab.run("archive docs --accepted").ok();
    assert!(lab.exists("guide.md"));
}

#[test]
fn a_question_asked_during_a_rebase_stays_open() {
    let lab = in_review("verification: test -f done -a ! -f poison");
    lab.write("poison", "")
        .commit()
        .run_with("a --rebase", "echo 'Keep it?' > $LOOP_FACTORY_QUESTION")
        .ends("needs-human", 3);
    assert_eq!((lab.state("a"), &lab.json("grill a --next")["question"]), ("active".into(), &"Keep it?".into()));
}

#[test]
fn tests_that_vanish_only_on_the_merge_leave_it_to_a_person() {
    let lab = in_review("verification: test -f done && { test -f quiet || echo '3 passed in 1s'; }");
    lab.write("quiet", "").commit().run("CI=1 archive a --accepted").exits(3).says("no count of its tests");
}

#[test]
fn a_damaged_record_or_a_lost_branch_never_archives_a_spec_without_its_work() {
    let lab = Lab::new();
    lab.spec("a", "").run_with("a", "touch work").ends("unproven", 0);
    let path = lab.sh("ls factory/runs/*").stdout.trim().to_owned();
    let whole = lab.read(&path);
    lab.write(&path, &whole[..100]).run("archive a --accepted").exits(2).says(&path);
    lab.run("show a").ok().says("bad-record");
    lab.run("check").exits(1).says(&path);
    lab.write(&path, whole).git("branch -m loop-factory/a elsewhere");
    lab.run("archive a --accepted").exits(3).says("not in this clone");
    lab.git("merge -q elsewhere");
    lab.run("archive a --accepted").ok();
}
