//! Files that go with a spec: from `new --attach` to the agents, the intent and the commit.

use serde_json::json;

use crate::grill::SIX_ANSWERS;
use crate::lab::Lab;
use crate::mock_github::MockGithub;
use crate::run_lab::{SANDBOXES, assert_holds};

const SCREENSHOT: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff";
const SHOT: &str = "factory/attachments/a/my shot.png";
const LOG: &str = "factory/attachments/a/crash.log";
/// Copies each file that the prompt on stdin lists last to `$SHARED`, under its name after `$WHO`.
const COPY_LISTED: &str = r#"sed -n '/^## Attachments/,$s/^- `\(.*\)`$/\1/p' | while read -r file; do cp "$file" "$SHARED/$WHO.$(basename "$file")"; done"#;

/// A ready spec `a` with two attachments, none of it committed. Git ignores the name of one.
fn attach_two(lab: &Lab) {
    lab.write("../my shot.png", SCREENSHOT).write("../crash.log", "It broke.\n");
    lab.run(
        "new A --risk low --criterion Works --verify 'test -f done' --attach '../my shot.png' --attach ../crash.log",
    )
    .ok();
    lab.run(&format!("grill a {SIX_ANSWERS}")).ok();
}

/// An agent's script that copies what its prompt lists, and then does its work.
fn copying_agent(work: &str) -> String {
    format!("WHO=agent; cat $SHARED/a.1 | {COPY_LISTED}; {work}")
}

fn with_critic(lab: Lab) -> Lab {
    let verdict = r#"{"criteria": [{"number": 1, "met": true, "evidence": "seen"}], "confidence": 1}"#;
    lab.write("critic.sh", format!("WHO=reviewer\n{COPY_LISTED}\necho '{verdict}'\n"));
    lab.settings("[agents.critic]\ncommand = ['sh', 'critic.sh']").write(".gitignore", "*.log\n").commit();
    lab
}

#[track_caller]
fn assert_got_both(lab: &Lab, who: &str) {
    assert_eq!(std::fs::read(lab.root.join(format!("shared/{who}.my shot.png"))).unwrap(), SCREENSHOT);
    assert_eq!(lab.shared(&format!("{who}.crash.log")), "It broke.\n");
}

fn reach_both_agents_and_land(lab: Lab) {
    let lab = with_critic(lab);
    attach_two(&lab);
    let run = lab.run_with("a --reviewer critic", &copying_agent("touch done")).ends("proven", 0);
    assert_got_both(&lab, "agent");
    assert_got_both(&lab, "reviewer");
    assert_eq!(run["flags"], json!([]));
    assert_eq!(lab.git(&format!("diff --name-only HEAD {}", run["branch"])), "done");

    lab.run("CLAUDECODE=1 archive a --accepted").ok();
    assert_eq!(lab.git("status --porcelain --ignored -- . ':!factory/prompts'"), "");
    assert_eq!(lab.git("ls-tree -r --name-only HEAD factory/attachments"), format!("{LOG}\n{SHOT}"));
    lab.git("clone -q -c core.autocrlf=true . ../clone");
    lab.run("-C ../clone check --strict").ok();
}

#[test]
fn attachments_reach_the_agent_and_the_reviewer_and_land_with_the_spec() {
    reach_both_agents_and_land(Lab::new());
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn attachments_can_be_read_in_each_sandbox() {
    for sandbox in SANDBOXES {
        reach_both_agents_and_land(Lab::new().in_sandbox(sandbox));
    }
}

#[test]
fn work_in_the_checkout_is_told_of_them_by_any_template_and_they_are_no_code() {
    let lab = with_critic(Lab::new());
    lab.write("factory/templates/implement.md", "Do {{ spec.id }}.\n").commit();
    attach_two(&lab);
    assert_eq!(lab.json("show a")["attachments"], json!([SHOT, LOG]));
    lab.run("show a").ok().says(SHOT);
    let dispatched = lab.run("dispatch a --stage").ok();
    assert!(!dispatched.stderr.contains("uncommitted"), "{}", dispatched.stderr);
    assert_holds(lab.read("factory/prompts/a.implement.claude.md"), SHOT);

    lab.write("done", "").run("verify a").ok();
    lab.run("new B --attach '../my shot.png'").ok();
    let review = lab.json("review a --execute --agent critic");
    assert_eq!((&review["checks"], &review["changed_files"]), (&json!("green"), &json!(["done"])));
    assert_got_both(&lab, "reviewer");
}

#[test]
fn changing_one_after_dispatch_changes_the_intent() {
    let lab = Lab::new();
    attach_two(&lab);
    lab.run_with("a", "touch done").ends("proven", 0);
    lab.write(LOG, "It is fine.\n");
    lab.run("archive a --accepted").exits(3).says("changed since dispatch (attachments)");
    lab.run("amend a --reason 'A newer log'").ok();
    assert_eq!(lab.findings(""), [""; 0]);
    lab.run_with("a --rebase", &copying_agent("echo more > done")).ends("proven", 0);
    assert_eq!(lab.shared("agent.crash.log"), "It is fine.\n");
}

#[test]
fn one_that_was_committed_and_then_replaced_is_given_and_lands_as_it_is_now() {
    let lab = with_critic(Lab::new());
    attach_two(&lab);
    lab.write(SHOT, "An older one.").commit().write(SHOT, SCREENSHOT);
    let run = lab.run_with("a --accept --reviewer critic", &copying_agent("touch done")).ends("proven", 0);
    assert_got_both(&lab, "agent");
    assert_got_both(&lab, "reviewer");
    assert_eq!(
        (&run["accepted"], lab.git("status --porcelain --ignored -- . ':!factory/prompts'")),
        (&json!(true), String::new())
    );
}

#[test]
fn answering_an_agent_s_question_keeps_them_in_the_intent() {
    let lab = Lab::new();
    attach_two(&lab);
    lab.run_with("a", "echo 'Which?' > $LOOP_FACTORY_QUESTION").ends("needs-human", 3);
    lab.run("grill a --answer question=This").ok();
    assert_eq!(lab.findings(""), [""; 0]);
    lab.run_with("a --accept", "touch done").ends("proven", 0);
}

#[test]
fn they_are_published_with_the_spec_and_come_back_with_it() {
    let (lab, _github) = MockGithub::behind(with_critic(Lab::new()));
    attach_two(&lab);
    lab.run_with("a --publish", "touch done").ends("proven", 0);
    assert_eq!(lab.on_remote(&format!("show loop-factory/pr.a:{LOG}")), "It broke.");
    assert_eq!(
        (lab.git("status --porcelain --ignored -- . ':!factory/prompts'"), lab.findings("").len()),
        (String::new(), 0)
    );

    lab.run("reject a --reason 'Say more'").ok();
    assert_eq!((lab.read(LOG).as_str(), lab.findings("").len()), ("It broke.\n", 0));
    lab.run_with("a --publish", "echo more > done").ends("proven", 0);
    lab.write(LOG, "A newer log.\n").run("amend a --reason Newer").ok();
    assert_eq!(lab.read(LOG), "A newer log.\n");
    lab.run_with("a --publish", "echo most > done").ends("proven", 0);

    lab.merge_on_remote("loop-factory/pr.a");
    lab.git("pull -q");
    assert_eq!((lab.state("a"), lab.findings("").len()), ("archive".into(), 0));
    assert_eq!(std::fs::read(lab.repo.join(SHOT)).unwrap(), SCREENSHOT);
}

#[test]
fn new_refuses_what_cannot_be_attached_and_leaves_nothing() {
    let lab = Lab::new();
    lab.write("../one/a.txt", "1").write("../two/A.txt", "2").write("../.env", "").write("../b.txt", "b");
    lab.write("../big", vec![0; (10 << 20) + 1]).write("../leak", "with k9Qw7Zx2Lm4Vb8Nc1Rt5 in it");
    lab.write("factory/attachments/t/b.txt", "another's").commit();
    let many: String = (0..20).map(|number| format!("--attach f{number} ")).collect();
    for (flags, cause) in [
        ("--attach ../nothing", "cannot attach ../nothing: there is no such file"),
        ("--attach ../two", "it is a folder"),
        ("--attach ../two/A.txt", "two attachments are named `A.txt`"),
        ("--attach ../.env", "starts with `.`"),
        ("--attach ../big", "larger than 10 MiB"),
        ("--attach ../leak", "one of your secrets"),
        (&many, "the limit is 20"),
        ("--attach ../b.txt", "exists, and holds something else"),
        (&format!("--criterion {} ", "a".repeat(110_000)).repeat(10), "limit is 1 MiB"),
    ] {
        lab.run(&format!("MY_TOKEN=k9Qw7Zx2Lm4Vb8Nc1Rt5 new T --attach ../one/a.txt {flags}")).exits(2).says(cause);
        assert_eq!(lab.git("status --porcelain"), "", "{cause}");
    }
}

#[test]
fn one_that_is_missing_linked_or_outside_its_folder_is_reported_and_stops_work() {
    let lab = Lab::new();
    lab.write("../outside/x", "private").write("factory/attachments/linked/.keep", "");
    lab.sh("cd factory/attachments && ln -s ../../../outside/x linked/x && ln -s ../../../outside below").ok();
    for (id, name, cause) in [
        ("missing", "x", "is missing"),
        ("linked", "x", "is a link"),
        ("below", "x", "is below one"),
        ("leaves", "..", "starts with `.`"),
    ] {
        lab.spec(id, &format!("attachments: ['{name}']"));
        assert!(lab.findings("").contains(&format!("error bad-attachment inbox/{id}.md:7")), "{id}");
        assert_eq!(lab.json(&format!("show {id}"))["ready"], false);
        lab.run(&format!("dispatch {id} --stage")).exits(3).says(cause);
        lab.run_with(id, "touch done").exits(3).says(cause);
    }
    assert_eq!(lab.calls(), [""; 0]);

    lab.spec("theirs", "attachments: ['../../../../outside/x', 'https://example.invalid/a.png']");
    assert!(!lab.findings("").concat().contains("theirs"));
    lab.run_with("theirs", "touch done").ends("unproven", 0);
    assert!(!lab.shared("theirs.1").contains("## Attachments"));
}
