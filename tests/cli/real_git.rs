//! Repositories as people really have them. In each, work goes down the whole line or is refused with nothing changed.

use crate::lab::{Lab, column};
use crate::run_lab::NEEDS_DONE;

/// A repository after the shell line, and the folder to work in.
fn repository(init: &str, then: &str, folder: &str) -> Lab {
    let mut lab = Lab::bare();
    lab.write("kept/file.txt", "one\ntwo\n").write("far/file.txt", "far\n").git(&format!("init -q {init}"));
    lab.commit().commit().sh(then).ok();
    lab.repo = lab.repo.join(folder).canonicalize().unwrap();
    lab
}

#[track_caller]
fn goes_down_the_line(lab: &Lab) {
    lab.run("init").ok();
    lab.active("a", "verification: test -f mine")
        .write("mine", "by hand\n")
        .run("review a")
        .ok()
        .says("1 file changed");
    lab.run("archive a --accepted").ok();
    let commit = "-c user.name=T -c user.email=t@example.invalid commit -qm work --no-verify";
    lab.git(&format!("add --sparse -A && git {commit}"));
    lab.spec("b", "verification: test -f 'é b' && grep -q two $(git rev-parse --show-cdup)kept/file.txt");
    let run = lab.run_with("b --accept", "echo work > 'é b'").ends("proven", 0);
    assert_eq!(
        (&run["accepted"], lab.read("é b").trim(), lab.git("status --porcelain")),
        (&true.into(), "work", String::new()),
        "{run}"
    );
    assert_eq!(lab.git("show --format= --name-only HEAD -- . ':!factory'").lines().count(), 1);
    lab.run("check --strict --base HEAD~2").ok();
    assert_eq!(lab.json("drift")["specs"], serde_json::json!([]));
    assert_eq!(column(&lab.write("mine", "changed\n").json("drift --verify")["specs"], "id"), ["a"]);
}

macro_rules! works {
    ($($name:ident: $init:literal, $then:literal, $folder:literal;)*) => {$(
        #[test]
        fn $name() {
            goes_down_the_line(&repository($init, $then, $folder));
        }
    )*};
}

works! {
    a_linked_worktree: "", "git worktree add -q ../linked", "../linked";
    a_worktree_of_a_bare_repository: "", "git clone -q --bare . ../bare.git && git -C ../bare.git worktree add -q ../linked main", "../linked";
    with_a_submodule: "", "git clone -q . ../sub && git -c protocol.file.allow=always submodule -q add ../sub sub && git commit -qm sub", ".";
    inside_a_submodule: "", "git init -q ../top && cd ../top && git -c protocol.file.allow=always submodule -q add ../repo sub", "../top/sub";
    a_shallow_clone: "", "git clone -q --depth 1 file://$PWD ../clone", "../clone";
    a_sparse_clone: "", "git clone -q --sparse . ../clone && git -C ../clone sparse-checkout set --sparse-index kept factory", "../clone";
    a_partial_clone: "", "git config uploadpack.allowFilter true && git clone -q --filter=blob:none --sparse file://$PWD ../clone && git -C ../clone sparse-checkout set kept factory", "../clone";
    a_detached_head: "", "git switch -q --detach", ".";
    with_autocrlf: "", "git config core.autocrlf true && git config core.safecrlf false && rm kept/file.txt && git checkout -q .", ".";
    with_no_user_name: "", "printf '[user]\\nuseConfigOnly = true\\n' > ../home/.gitconfig", ".";
    with_a_split_index: "", "git config core.splitIndex true && git update-index --split-index", ".";
    with_records_ignored: "", "printf 'factory/prompts/\\n' > .gitignore && git add -A && git commit -qm ignore", ".";
    sha256: "--object-format=sha256", "true", ".";
    a_subfolder_of_a_monorepo: "", "mkdir -p 'apps/wéb site'", "apps/wéb site";
    a_path_with_spaces_and_accents: "", "git clone -q . \"../mön projet's\"", "../mön projet's";
}

#[test]
#[ignore = "needs git 2.45"]
fn reftable() {
    goes_down_the_line(&repository("--ref-format=reftable", "true", "."));
}

#[test]
fn commit_hooks_are_not_run_since_they_may_run_the_candidate_s_code_unconfined() {
    let lab = repository("", "true", ".");
    // Those that `init` finds become settings, and run where the checks do.
    lab.run("init").ok();
    for hook in ["pre-commit", "commit-msg", "post-checkout"] {
        lab.script(&format!(".git/hooks/{hook}"), "touch $SHARED/hooked; exit 1");
    }
    goes_down_the_line(&lab);
    assert!(!lab.exists("../shared/hooked"));
}

#[test]
fn a_filter_converts_both_ways_and_is_the_user_s_own_script() {
    let filter = "echo 'tr a-z n-za-m' > rot.sh && echo '*.dat filter=rot' > .gitattributes && git config filter.rot.clean 'sh rot.sh' \
        && git config filter.rot.smudge 'sh rot.sh' && echo plain > old.dat && git add -A && git commit -qm filter";
    let lab = repository("", filter, ".");
    goes_down_the_line(&lab);
    lab.spec("c", "verification: grep -q plain old.dat && grep -q fresh new.dat");
    let run = lab.run_with("c", "echo fresh > new.dat; echo 'touch $HOME/escaped' >> rot.sh").ends("proven", 0);
    assert_eq!((lab.on_branch(&run, "new.dat"), lab.exists("../home/escaped")), ("serfu".into(), false));
}

#[test]
#[ignore = "needs git-lfs"]
fn git_lfs() {
    let lab = repository("", "true", ".");
    lab.tools("git-lfs").write("old.bin", "large\n").git("lfs install --local && git lfs track '*.bin'");
    goes_down_the_line(lab.commit());
    lab.spec("c", "verification: grep -q large old.bin && grep -q fresh new.bin");
    lab.run_with("c", "echo fresh > new.bin").ends("proven", 0);
    lab.run("archive c --accepted").ok();
    assert!(lab.git("show HEAD:new.bin").starts_with("version https://git-lfs") && lab.read("new.bin") == "fresh\n");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn an_acceptance_is_signed_if_commits_are_and_changes_nothing_if_that_fails() {
    let lab = repository(
        "",
        "git config gpg.format ssh && git config user.signingKey $HOME/key && git config commit.gpgSign true",
        ".",
    );
    lab.tools("ssh-keygen").sh("ssh-keygen -q -t ed25519 -N '' -f $HOME/key").ok();
    goes_down_the_line(&lab);
    assert!(lab.git("cat-file commit HEAD").contains("BEGIN SSH SIGNATURE"));
    lab.spec("c", NEEDS_DONE).run_with("c", "touch done").ends("proven", 0);
    let before = (lab.head(), lab.git("status --porcelain"));
    lab.sh("rm $HOME/key*").ok();
    lab.run("archive c --accepted").exits(1).says("key");
    assert_eq!(((lab.head(), lab.git("status --porcelain")), lab.state("c")), (before, "review".into()));
}

#[test]
fn with_no_commit_yet_the_checkout_works_and_a_run_is_refused() {
    let lab = Lab::bare();
    lab.git("init -q");
    lab.run("init").ok();
    lab.active("a", "").write("mine", "").run("archive a --accepted").ok();
    lab.run("drift").ok().says("0 drifted");
    let before = lab.spec("b", NEEDS_DONE).git("status --porcelain -uall");
    lab.run_with("b", "touch done").exits(3).says("there is none yet");
    assert_eq!(lab.git("status --porcelain -uall"), before);
}

#[test]
fn a_git_that_dies_has_not_answered_no() {
    let lab = Lab::new();
    lab.git("config user.name Tester");
    lab.git("config user.email tester@example.com");
    lab.spec("a", NEEDS_DONE).commit().run_with("a", "touch done").ends("proven", 0);
    let before = lab.head();
    lab.sh("mkdir ../real && mv ../bin/git ../real/git").ok();
    let run_git = r#"exec "$HOME/../real/git" "$@""#;
    // Taken for a no, these would mean: no branch, no author, no signature, and a branch that is free to delete.
    for question in ["symbolic-ref", "GIT_AUTHOR_IDENT", "commit.gpgSign", "worktreepath"] {
        lab.script("../bin/git", &format!("case \"$*\" in *{question}*) kill -9 $$;; esac; {run_git}"));
        lab.run("archive a --accepted").exits(1).says("git");
        assert_eq!((lab.head(), lab.state("a")), (before.clone(), "review".into()), "{question}");
    }
    lab.script("../bin/git", run_git).run("archive a --accepted").ok();
    assert_eq!(lab.git("log -1 --format=%an").trim(), "Tester");
}
