//! Every file that an agent changed is in the candidate, or is named, flagged and kept.

use serde_json::{Value, json};

use crate::lab::{Lab, column};
use crate::run_lab::{NEEDS_DONE, assert_holds};

fn ignoring(patterns: &str) -> Lab {
    let lab = Lab::new();
    lab.write(".gitignore", patterns.replace(' ', "\n") + "\n").write("app.sh", "one\n").commit();
    lab
}

fn with_submodule() -> Lab {
    let lab = ignoring("");
    lab.git("clone -q . ../sub && git -c protocol.file.allow=always submodule -q add ../sub sub");
    lab.commit();
    lab
}

/// Runs an agent that does the work and then the script.
#[track_caller]
fn run(lab: &Lab, script: &str) -> Value {
    lab.spec("a", NEEDS_DONE).run_with("a --accept", &format!("set -e; {script}; touch done")).ends("proven", 0)
}

/// The content of the copy that a flag on this name points to.
#[track_caller]
fn kept(lab: &Lab, run: &Value, name: &str) -> String {
    let messages = column(&run["flag_details"], "message");
    let message = messages.iter().find(|message| message.starts_with(&format!("{name}: ")));
    lab.read(message.unwrap_or_else(|| panic!("no flag names {name}: {run:#}")).split_once("kept as ").unwrap().1)
}

/// The script writes `precious`, which must be in no commit, and outlast the acceptance and a forced clean.
#[track_caller]
fn is_flagged_and_kept(lab: &Lab, script: &str, name: &str) {
    let run = run(lab, script);
    assert_eq!((&run["flags"], &run["accepted"]), (&json!(["left-out"]), &json!(false)), "{script}: {run:#}");
    lab.run("archive a --accepted --actor automation").exits(3);
    assert_eq!(lab.git("log --all --oneline -S precious -- . ':!factory'"), "", "{script}");
    lab.run("archive a --accepted").ok().says("loop-factory/left-out/a");
    lab.run(&format!("runs clean --force {}", run["run_id"].as_str().unwrap())).ok();
    assert_holds(kept(lab, &run, name), "precious");
}

#[track_caller]
fn is_accepted(lab: &Lab, script: &str) {
    let run = run(lab, script);
    assert_eq!((&run["flags"], &run["accepted"]), (&json!([]), &json!(true)), "{script}: {run:#}");
    assert_eq!(lab.sh("ls .git/loop-factory/left-out/*").stdout, "", "{script}");
}

#[test]
fn source_under_a_broad_ignore_pattern_is_flagged_and_kept() {
    for path in ["lib/util.py", "build/deploy.sh", "src/cache/schema.json", "data/é :x.csv"] {
        let script = format!("mkdir -p \"$(dirname '{path}')\"; echo precious > '{path}'");
        is_flagged_and_kept(&ignoring("lib/ build/ cache/ *.csv"), &script, path);
    }
}

#[test]
fn what_is_written_by_hand_is_not_taken_for_output_by_its_folder_or_its_name() {
    for path in ["build/Dockerfile", "dist/ci.yaml", "tests/fixtures/sample.log", "out/webpack.js"] {
        let lab = ignoring("build/ dist/ out/ *.log");
        lab.write("out/tracked.js", "").git("add -f out && git commit -qm tracked");
        is_flagged_and_kept(&lab, &format!("mkdir -p $(dirname {path}); echo precious > {path}"), path);
    }
}

#[test]
fn a_work_tree_of_the_agent_s_is_not_taken_in_and_only_its_own_work_is_kept() {
    for (place, name) in [("$TMPDIR/other", "tmp/other/new.py"), (".trees/other", ".trees/other/new.py")] {
        let add = format!("git worktree add -q {place}; echo two > app.sh");
        is_flagged_and_kept(&ignoring(""), &format!("{add}; echo precious > {place}/new.py"), name);
        let lab = ignoring("");
        is_accepted(&lab, &add);
        assert_eq!(lab.git("ls-files .trees"), "");
    }
}

#[test]
fn it_is_the_same_whoever_wrote_the_ignore_rule() {
    let write = "echo precious > mine.txt";
    for rules in [".git/info/exclude", "../home/.config/git/ignore"] {
        let hidden_from_it_too = format!("{write}; test -z \"$(git status --porcelain)\"");
        is_flagged_and_kept(Lab::new().write(rules, "mine.txt\n"), &hidden_from_it_too, "mine.txt");
    }
    is_flagged_and_kept(&Lab::new(), &format!("{write}; echo mine.txt > .gitignore"), "mine.txt");
    let nested = "git init -q lib/dep; echo precious > lib/dep/x.c";
    is_flagged_and_kept(&ignoring("lib/"), nested, "lib/dep/x.c");
}

#[test]
fn the_files_of_a_nested_repository_are_taken_in_and_its_git_directory_stays() {
    let lab = ignoring("");
    let script = "if [ $N = 1 ]; then git init -q dep; git init -q dep/inner; echo work > dep/inner/x; \
        else test -d dep/inner/.git && touch done; fi";
    assert_eq!(lab.spec("a", NEEDS_DONE).run_with("a --accept", script).ends("proven", 0)["accepted"], true);
    assert_eq!(lab.git("ls-files dep"), "dep/inner/x");
}

#[test]
fn a_change_in_a_submodule_is_flagged_and_kept() {
    is_flagged_and_kept(&with_submodule(), "echo precious >> sub/app.sh", "sub/app.sh");
    is_flagged_and_kept(&with_submodule(), "echo precious > sub/new.txt", "sub/new.txt");
    let deleted = run(&with_submodule(), "rm sub/app.sh");
    assert_holds(&deleted["flag_details"], "sub/app.sh: it was deleted in a submodule");
    is_accepted(&with_submodule(), "touch sub/app.sh; echo x > sub/app.o");
}

#[test]
fn a_change_among_what_set_up_made_is_flagged_and_kept_unless_set_up_makes_it_again() {
    let made = || {
        let lab = ignoring("");
        lab.settings("setup = 'mkdir -p gen out; cp app.sh gen/made.txt # app.sh'").commit();
        lab
    };
    is_flagged_and_kept(&made(), "echo precious > gen/mine.txt", "gen/mine.txt");
    is_flagged_and_kept(&made(), "echo precious > out/mine.txt", "out/mine.txt");
    is_flagged_and_kept(&made(), "echo precious >> gen/made.txt", "gen/made.txt");
    is_accepted(&made(), "test -z \"$(git status --porcelain)\"; echo two > app.sh; cp app.sh gen/made.txt");
}

#[test]
fn an_edit_to_a_copied_file_is_kept_and_reaches_no_commit_even_by_force() {
    let lab = ignoring(".env");
    lab.settings("copy = ['.env']").commit().write(".env", "A=1\n");
    is_flagged_and_kept(&lab, "echo B=precious >> .env; git add -f .env; git commit -qm env", ".env");
    assert_eq!(lab.read(".env"), "A=1\n");
}

#[test]
fn what_the_agent_tells_its_own_git_to_track_is_what_the_candidate_has() {
    let lab = ignoring("lib/");
    is_accepted(&lab, "mkdir lib; echo wanted > lib/x.py; git add -f lib/x.py; git commit -qm mine");
    assert_eq!(lab.git("show HEAD:lib/x.py"), "wanted");

    let lab = ignoring("");
    lab.write("old.log", "noise\n").commit();
    is_accepted(&lab, "echo '*.log' > .gitignore; git rm -q --cached old.log");
    assert_eq!(lab.git("ls-files old.log"), "");

    let patched = "mkdir -p node_modules/x; echo precious > node_modules/x/i.js; git add -f node_modules";
    is_flagged_and_kept(&ignoring("node_modules"), patched, "node_modules/x/i.js");
}

#[test]
fn a_stash_or_a_side_branch_is_kept_as_a_patch_unless_the_files_have_its_changes() {
    is_flagged_and_kept(&ignoring(""), "echo precious > app.sh; git stash -q", "stash@{0}");
    is_flagged_and_kept(&ignoring(""), "echo precious > new; git stash -qu", "the new files in stash@{0}");
    let side = "git checkout -qb side; echo precious > app.sh; git commit -qam side; git checkout -q work";
    is_flagged_and_kept(&ignoring(""), &format!("{side}; git gc -q"), "branch side");
    let detached = "git checkout -q --detach; echo precious > app.sh; git commit -qam lost; git checkout -q work";
    assert_holds(&run(&ignoring(""), detached)["flag_details"], "its changes are not in the files");
    is_accepted(&ignoring(""), &format!("{side}; git merge -q side; echo more > app.sh; git commit -qam more"));
    is_accepted(&ignoring(""), "echo two > app.sh; echo new > new; git stash -qu; git stash apply -q");
}

#[test]
fn the_agent_is_told_and_the_flag_goes_once_it_has_moved_the_file() {
    let lab = ignoring("lib/");
    let script = "if [ $N = 1 ]; then mkdir lib; echo work > lib/x.py; else mv lib/x.py done; fi";
    let ran = lab.spec("a", NEEDS_DONE).run_with("a --accept", script).says("left out: lib/x.py");
    assert_eq!(ran.ends("proven", 0)["accepted"], true);
    assert_holds(lab.shared("a.2"), "lib/x.py: git ignores it");
}

#[test]
fn the_flag_and_the_copy_outlast_a_new_check_and_a_new_workspace() {
    let lab = ignoring("lib/");
    let first = run(&lab, "mkdir lib; echo precious > lib/x.py");
    lab.run("verify a").ok();
    lab.run("archive a --accepted --actor automation").exits(3);
    lab.run("reject a --reason more").ok();
    let second = lab.run_with("a --accept", "touch more").ends("proven", 0);
    assert_holds(lab.shared("a.1"), "lib/x.py: git ignores it");
    assert_eq!(second["flag_details"], first["flag_details"]);
    assert_eq!(kept(&lab, &second, "lib/x.py"), "precious\n");
}

#[test]
fn a_file_under_factory_is_kept_though_the_run_fails() {
    let lab = Lab::new();
    let ran = lab.spec("a", NEEDS_DONE).run_with("a", "touch done; echo precious > factory/notes.md");
    let run = ran.says("left out: factory/notes.md").ends("halted", 4);
    lab.run(&format!("runs clean --force {}", run["run_id"].as_str().unwrap())).ok();
    assert_eq!(lab.sh("cat .git/loop-factory/left-out/a/*/files/factory/notes.md").ok().stdout, "precious\n");
}

#[test]
fn a_file_that_the_agent_made_unreadable_is_taken_in() {
    let lab = Lab::new();
    is_accepted(&lab, "mkdir shut; echo work > shut/x; chmod 000 shut/x shut");
    assert_eq!(lab.git("show HEAD:shut/x"), "work");
}

#[test]
fn the_output_of_builds_and_tests_raises_no_flag() {
    let output = "node_modules/x/index.js target/debug/build/x/out/gen.rs pkg/__pycache__/a.pyc .pytest_cache/v/ids \
        .mypy_cache/a.json coverage/lcov-report/sort.js .coverage htmlcov/index.html logs/today debug.log a.egg-info/PKG-INFO \
        dist/bundle.js build/lib/a.py build/out.txt env/pyvenv.cfg env/lib/site.py lib/main.js lib/main.d.ts test.sqlite3 own/x.py";
    let lab = ignoring("/* !/.gitignore !/factory !/done !/app.sh !/main.ts");
    lab.write("main.ts", "").settings("keep = ['own']").commit();
    let write = format!("for file in {output}; do mkdir -p $(dirname $file); echo made > $file; done");
    is_accepted(&lab, &format!("{write}; cp app.sh build; printf '\\177ELF' > program; touch .stamp"));
}

#[test]
fn an_ignored_file_that_the_checks_make_too_is_output() {
    let lab = ignoring("lib/");
    let build = "mkdir -p lib && echo $$ > lib/parser.py";
    lab.spec("a", &format!("verification: {build} && test -f done"));
    assert_eq!(lab.run_with("a --accept", &format!("touch done; {build}")).ends("proven", 0)["accepted"], true);
}

/// A repository whose `*.dat` are stored with a salt, and shifted by a key that only the user's `.git` has.
fn encrypted(attributes: &str) -> Lab {
    let lab = Lab::new();
    lab.write(".git/key", "n-za-m").write(attributes, "*.dat filter=crypt\n").write("old.dat", "plain\n");
    lab.git("config filter.crypt.clean 'echo $$; tr a-z $(cat .git/key)'");
    lab.git("config filter.crypt.smudge 'tail -n +2 | tr a-z $(cat .git/key)'");
    lab.commit();
    lab
}

#[test]
fn under_a_filter_the_agent_s_git_is_clean_and_an_untouched_file_never_changes() {
    let clean = "test -z \"$(git status --porcelain)\"; grep -q plain old.dat";
    let script = format!(
        "{clean}; touch old.dat; {clean}; for undo in 'restore .' 'reset -q --hard' 'checkout HEAD -- old.dat' 'stash -q'; do \
         echo edit >> old.dat; git diff | grep -q '^ plain'; git $undo; {clean}; done; git stash drop -q; \
         test -z \"$(grep -rl n-za-m .)\"; echo fresh > new.dat"
    );
    for attributes in [".gitattributes", ".git/info/attributes", "../home/.config/git/attributes"] {
        let lab = encrypted(attributes);
        let before = lab.git("rev-parse HEAD:old.dat");
        assert_eq!(
            lab.spec("a", NEEDS_DONE).run_with("a", &format!("set -e; {script}; touch done")).ends("proven", 0)["flags"],
            json!([])
        );
        assert_eq!(lab.git("rev-parse loop-factory/a:old.dat"), before, "{attributes}");
        assert_holds(lab.git("show loop-factory/a:new.dat"), "serfu");
    }
}

#[test]
fn a_filtered_file_s_stored_form_is_not_filtered_twice_and_an_edit_is_filtered_once() {
    let lab = encrypted(".gitattributes");
    let before = lab.write("other.dat", "one\n").commit().git("rev-parse HEAD:old.dat");
    let script = "git --no-replace-objects show HEAD:old.dat > old.dat; echo two > other.dat; touch done";
    let run = lab.spec("a", NEEDS_DONE).run_with("a", script).ends("proven", 0);
    assert_eq!(lab.git(&format!("rev-parse {}:old.dat", run["branch"].as_str().unwrap())), before);
    assert_holds(lab.on_branch(&run, "other.dat"), "\ngjb");
}

#[test]
fn line_ends_are_converted_for_the_agent_s_git_as_for_the_user_s() {
    let lab = ignoring("");
    lab.write("mixed.txt", "one\r\ntwo\n").commit().git("config core.autocrlf true");
    let script = "cp app.sh $SHARED/before; touch app.sh mixed.txt; test -z \"$(git status --porcelain)\"; \
        rm app.sh; git restore .; cp app.sh $SHARED/after";
    is_accepted(&lab, script);
    assert_eq!([lab.shared("before"), lab.shared("after")], ["one\r\n", "one\r\n"]);
    assert_eq!(lab.git("show --format= --name-only HEAD -- . ':!factory'"), "done");
}

#[test]
#[ignore = "needs git-lfs"]
fn under_git_lfs_the_agent_s_git_is_clean_and_restores_the_content() {
    let lab = Lab::new();
    lab.tools("git-lfs").write("old.bin", "large\n").git("lfs install --local && git lfs track '*.bin'");
    let script =
        "touch old.bin; test -z \"$(git status --porcelain)\"; rm old.bin; git restore .; grep -qx large old.bin";
    is_accepted(lab.commit(), script);
    assert_eq!(lab.git("show --format= --name-only HEAD -- . ':!factory'"), "done");
}

#[test]
#[ignore = "needs git-crypt"]
fn under_git_crypt_a_restore_encrypts_nothing_twice_and_an_edit_is_encrypted() {
    let lab = Lab::new();
    lab.tools("git-crypt").git("crypt init");
    lab.write(".gitattributes", "*.secret filter=git-crypt diff=git-crypt\n");
    let before =
        lab.write("old.secret", "plain\n").write("other.secret", "one\n").commit().git("rev-parse HEAD:old.secret");
    let script = "touch old.secret; test -z \"$(git status --porcelain)\"; rm old.secret; git restore .; \
        grep -qx plain old.secret; echo two > other.secret";
    is_accepted(&lab, script);
    assert_eq!((lab.git("rev-parse HEAD:old.secret"), lab.read("other.secret")), (before, "two\n".into()));
    lab.git("grep -q GITCRYPT HEAD -- other.secret");
}

#[test]
fn a_secret_is_flagged_even_in_a_file_that_the_scope_names() {
    let lab = ignoring(".env");
    lab.settings("copy = ['.env']").commit().write(".env", "API_TOKEN=long-enough-to-tell\n");
    lab.spec("a", &format!("{NEEDS_DONE}\nscope: {{writable: [done]}}"));
    assert_eq!(lab.run_with("a --accept", "cp .env done").ends("proven", 0)["flags"], json!(["secret"]));
}

#[test]
fn a_huge_file_is_flagged() {
    let run = run(&Lab::new(), "head -c 200000000 /dev/zero > core");
    assert_eq!((&run["flags"], &run["accepted"]), (&json!(["large-file"]), &json!(false)));
    assert_holds(&run["flag_details"], "core: it is 191 MiB, and the limit is 10 MiB");
}

#[test]
fn a_checkout_has_its_own_spec_and_no_other_record_unless_a_check_names_the_factory() {
    let lab = Lab::new();
    lab.settings("").spec("b", "").spec("old", "verification: test -f old").commit();
    lab.run_with("old --accept", "touch old").ends("proven", 0);
    lab.tools("find").spec("a", "verification: test -f done && test -f old && git diff --quiet").commit();
    let look = "find factory -type f > $SHARED/seen; git status --porcelain > $SHARED/status";
    let script = format!("echo x > old; git stash -q; git stash drop -q; git reset -q --hard; {look}; touch done");
    let before = lab.head();
    assert_eq!(lab.run_with("a --accept", &script).ends("proven", 0)["accepted"], true);
    let seen = lab.shared("seen");
    let records: Vec<&str> = seen.lines().filter(|path| path.matches('/').count() > 1).collect();
    assert_eq!(
        records.iter().filter(|path| !path.contains("templates")).collect::<Vec<_>>(),
        [&"factory/specs/inbox/a.md"]
    );
    assert_holds(seen, "factory/factory.toml");
    assert_eq!(lab.shared("status"), "");
    assert_eq!(lab.git(&format!("diff --name-only --no-renames --diff-filter=D {before}")), "factory/specs/inbox/a.md");

    lab.spec("c", "verification: test -f c && test -f factory/reviews/old.accepted.json");
    lab.run_with("c", "touch c").ends("proven", 0);
}

#[test]
fn a_record_that_was_not_written_still_may_not_be_changed() {
    let lab = Lab::new();
    lab.spec("a", NEEDS_DONE).spec("b", "").commit();
    let run = lab.run_with("a", "touch done; echo mine > factory/specs/inbox/b.md").ends("halted", 4);
    assert_holds(&run["reason"], "factory/specs/inbox/b.md is the factory's own");
}

#[test]
fn a_path_that_cannot_be_copied_in_is_named() {
    let lab = ignoring(".env");
    lab.settings("copy = ['.env']").commit().sh("ln -s nowhere .env").ok();
    lab.spec("a", NEEDS_DONE).run_with("a", "touch done").exits(1).says("cannot copy").says("repo/.env");
    assert!(lab.calls().is_empty());
}

#[test]
fn the_next_spec_of_a_batch_gets_the_tracked_files_and_nothing_else_of_the_last() {
    let lab = ignoring("node_modules *.log");
    let is_clean =
        "test \"$(ls -A src)\" = kept && grep -qx one app.sh && test ! -e node_modules && test ! -e $HOME/mark";
    let litter = "mkdir -p node_modules src/.git; touch node_modules/x src/a.log $HOME/mark; mkfifo src/pipe";
    lab.tools("mkfifo").write("src/kept", "").commit();
    for id in ["a", "b"] {
        // A red check runs twice in one checkout, so only a green one leaves anything.
        lab.spec(id, &format!("verification: {is_clean} && test -f {id} && {{ {litter}; echo two > app.sh; }}"));
    }
    let agent = format!("set -e; {is_clean} || exit; {litter}; ls -i src/kept > $SHARED/$S.file; touch $S");
    let runs = lab.run_with("--all --accept", &agent).outcomes(&["proven", "proven"], 0);
    assert_eq!((&runs[1]["accepted"], lab.calls().len()), (&json!(true), 2));
    assert_eq!(lab.shared("a.file"), lab.shared("b.file"));
    assert_eq!(lab.sh("ls -A ../home/.local/state/loop-factory/workspaces/*").stdout, ".owner.json\n");
}
