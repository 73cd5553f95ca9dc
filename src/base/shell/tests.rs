use std::process::Stdio;

use proptest::prelude::*;

use super::strict::strict_with;
use super::*;
use crate::base::text::shell_word;

fn shown(script: &str) -> String {
    let show = |command: &Command| {
        let writes: String = command.writes.iter().map(|file| format!(">{file}")).collect();
        format!("{}{}{writes}", if command.is_unknown { "?" } else { "" }, command.words.join(","))
    };
    commands(script).iter().map(show).collect::<Vec<_>>().join(" ")
}

/// The exit code and the standard output of a line, in an empty folder.
fn run(shell: &str, line: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = std::process::Command::new(shell);
    let output = command.args(["-c", line]).current_dir(folder.path()).stdin(Stdio::null()).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn programs_and_written_files_are_found_through_quotes_pipes_and_documents() {
    for (script, expected) in [
        ("A=1 sudo mv 'a b' c 2>&1 | tee log # rm x", "mv,a b,c tee,log"),
        ("cat <<'END' >> notes\nrm y\nEND\nbash -lc 'echo \">\" $(date) &>/dev/null'", "cat>notes date echo,>"),
        ("a > x y 2>z; b >&2 c; d >&f", "a,y>x>z b,c d>f"),
        ("if [ -f a ]; then b; elif c; then d; else e; fi > f", "[,-f,a,] b c d e >f"),
        ("for f in $(a); do b; done; while c; do d; done; case $(e) in x) f;; esac", "a b c d e f"),
        ("f() { a; }; export B=\"x $(c)\"; eval 'd; e'", "a c export,B=x  d e"),
        ("\u{feff}a\r\n\r\nb \\\r\n c", "a b,c"),
    ] {
        assert_eq!(shown(script), expected, "{script}");
    }
}

#[test]
fn what_the_grammar_misreads_is_read_as_a_shell_would() {
    for (script, expected) in [
        ("a | b | c # note\n\nd > x", "a b c d>x"),
        ("x=1 y=2\nz", "z"),
        ("a\n\\rm b", "a rm,b"),
        ("! { a; }; ! if b; then c; fi", "a b c"),
        ("[ a > b ]; [ \\( a \\) ]", "[,a,]>b [,(,a,),]"),
        ("grep a$|b", "grep,a$ b"),
        ("echo `a` `b`", "a b echo"),
        ("cat <<E; b\nc\nE\nd", "cat b d"),
        ("cat <<A <<B\na\nA\nb\nB\nc", "cat c"),
        ("cat <<E\n  E\nEH\n`a`\n  $(b \"c\")\nE\nd", "a b,c cat d"),
        (": ${x#$(b)}", "b :,${x#$(b)}"),
    ] {
        assert_eq!(shown(script), expected, "{script}");
    }
}

#[test]
fn the_options_of_shells_and_launchers_are_passed_over() {
    for line in [
        "bash -o pipefail x.sh",
        "bash -euo pipefail -- x.sh a",
        "bash --norc +e -O extglob x.sh",
        "bash -euc 'sh x.sh'",
        "bash -c -e 'sh x.sh'",
        "bash -o pipefail -c 'sh x.sh' name",
        "bash < x.sh",
        "bash -s a < x.sh",
        "sh <<< 'sh x.sh'",
        "env -u A -i B=1 bash x.sh",
        "timeout -k 1 --signal INT 5m nice -n 5 sh x.sh",
        "uv run --with a --frozen sh x.sh",
        "pnpm --filter a exec sh x.sh",
        "sudo -u me bundle exec sh x.sh",
    ] {
        let found = commands(line);
        assert_eq!(found.iter().map(Command::script).collect::<Vec<_>>(), [Some(Script::File("x.sh"))], "{line}");
    }
    assert_eq!(shown("command -v rm; uv sync; env"), "command,-v,rm uv,sync env");
}

#[test]
fn what_cannot_be_parsed_is_unknown_and_still_shows_what_it_can() {
    assert_eq!(shown("mv 'a b' c\necho \"x > y"), "? mv,a b,c echo,x >y");
    for script in ["cat 'a", "ls )", "$(echo rm) ls", "ls > $(echo a)", "cat <<END\nls"] {
        assert!(!commands(script).iter().all(Command::only_reads), "{script}");
    }
}

#[test]
fn nesting_past_the_limits_is_unknown_and_a_long_script_is_read_whole() {
    for (opening, closing) in [("( ", " )"), ("echo $(", ")"), ("{ ", "; }"), ("if a; then ", "; fi")] {
        let script = format!("{}rm x{}", opening.repeat(3000), closing.repeat(3000));
        let found = commands(&script);
        assert!(found.iter().any(|command| command.is_unknown), "{opening}");
        assert!(found.iter().any(|command| command.program() == "rm"), "{opening}");
        assert!(strict(&script).contains("rm x"));
    }
    assert_eq!(commands(&format!("{}b", "a && ".repeat(5000))).len(), 5001);
}

#[test]
fn one_command_is_run_as_it_is_written() {
    for line in ["cargo test", "a && b || c", "a | grep -q b", "! a", "bash -c '[[ a ]]; source b'", "grep -E a{1,2} b"]
    {
        assert_eq!(strict(line), line);
    }
}

#[test]
fn with_no_bash_its_syntax_is_refused_and_all_else_runs() {
    for line in [
        "true &>/dev/null",
        "! [[ -f a ]]",
        "! [ a == a ]",
        "! source a",
        "! test $(source a)",
        "! grep x {a,b}.txt",
        "! grep x <(echo x)",
        "! ((1))",
        "x=a; echo ${x/a/b}",
        "set -o pipefail",
    ] {
        let (code, said) = run("/bin/sh", &format!("exec 2>&1; {}", strict_with(line, "no-such-bash")));
        assert_eq!(code, 127, "{line}");
        assert!(said.contains("needs bash"), "{line}: {said}");
    }
    let posix = "x=a/b; echo ${x%/*} ${y:-c} $((1 << 2)) '[[ &>' | cat; ls | cat";
    assert_eq!(run("/bin/sh", &strict_with(posix, "no-such-bash")), (0, "a c 4 [[ &>\n".into()));
}

/// Scripts in which each `@` is a command whose failure should be the script's.
fn scripts() -> impl Strategy<Value = String> {
    let leaves = prop::sample::select(vec![
        "@",
        "@ 2>&1",
        "@ | cat",
        "@ | sort | head -1",
        "@ && @",
        "true && @",
        "test -d . && @",
        "test -f none && rm none",
        "false || @",
        "a=1 b=2",
        "! false",
        "false; test $? = 1",
        "echo 'a; b | c' \"$(echo d; false; echo e)\" | tr a b | cat",
        "(echo f; false) | grep f",
        "if false; then exit 9; fi",
        "cat <<E | cat\nit's $((1 + 1))\nE\ntrue",
    ]);
    leaves.prop_map(str::to_owned).prop_recursive(3, 10, 2, |inner| {
        let forms = prop::sample::select(vec![
            "<1>; <2>",
            "<1> # note\n\n<2>",
            "{ <1>; }; ( <2> )",
            "{ <1>\n} | cat; <2>",
            "for i in 1 2; do <1>; done\n<2>",
            "if true; then <1>; fi; case a in a) <2>;; esac",
        ]);
        (forms, inner.clone(), inner).prop_map(|(form, one, two)| form.replace("<1>", &one).replace("<2>", &two))
    })
}

fn agrees_with(shell: &str, script: &str, failing: prop::sample::Index) -> Result<(), TestCaseError> {
    let script = format!("{script}\ntrue");
    let sound = script.replace('@', "sh -c 'echo ok'");
    prop_assert_eq!(run(shell, &strict(&sound)), run(shell, &sound), "{}", strict(&sound));
    let places: Vec<usize> = script.match_indices('@').map(|(place, _)| place).collect();
    if !places.is_empty() {
        let (before, after) = script.split_at(*failing.get(&places));
        let broken = format!("{before}sh -c 'echo no; exit 7'{}", &after[1..]).replace('@', "sh -c 'echo ok'");
        prop_assert_eq!(run(shell, &broken).0, 0);
        prop_assert_eq!(run(shell, &strict(&broken)).0, 7, "{}", strict(&broken));
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn quoted_text_is_one_argument_whatever_it_holds(text in r#"[ a;&|<>#$()`'"\\é\n\[\]{}!]{1,20}"#) {
        let found = commands(&format!("echo {}", shell_word(&text)));
        prop_assert_eq!(found, [Command { started: Some("echo".into()), words: vec!["echo".into(), text], ..Command::default() }]);
    }

    #[test]
    fn no_text_makes_it_panic(noise in r#"([ -~\né]|<<E|\nE\n|\$\(|if |; do | \| ){0,30}"#) {
        prop_assert!(commands(&noise).len() <= 2 * noise.len());
        prop_assert!(strict(&noise).len() >= noise.len());
    }
}

proptest! {
    // Each case starts dozens of processes.
    #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded() })]

    #[test]
    fn under_sh_a_sound_script_does_the_same_and_any_one_failure_shows(script in scripts(), failing: prop::sample::Index) {
        agrees_with("/bin/sh", &script, failing)?;
    }

    #[test]
    #[ignore = "needs bash"]
    fn under_bash_a_sound_script_does_the_same_and_any_one_failure_shows(script in scripts(), failing: prop::sample::Index) {
        agrees_with("bash", &script, failing)?;
    }
}
