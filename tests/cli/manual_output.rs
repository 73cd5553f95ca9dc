//! The manual's `console` blocks are run at a real terminal, and must print what the page shows.
//!
//! `UPDATE_DOCS=1 cargo test manual_output -- --ignored` rewrites the output that has changed. In a page:
//!
//! - a `python` or `ini` block whose first line is `# PATH` is a file, which is written before the next command;
//! - a command must exit 0, unless it ends with the comment `# exits N`;
//! - output that ends with a line of `...` shows only the beginning.

use std::sync::LazyLock;

use regex::Regex;

use crate::lab::Lab;
use crate::manual::{blocks, path_of};
use crate::terminal::Terminal;

/// What the reader types at each prompt of `plan`.
const ANSWERS: [(&str, &str); 3] = [("q1:", "a"), ("standing:", "accept"), ("plan:", "approve")];
const LEFT_OUT: &str = "...\n";

/// The text without what differs from one run to the next: durations, dates and ids.
fn steady(text: &str) -> String {
    static UNSTEADY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b([\d.]+ (s|min)|20\d\d(-\d\d-\d\d|/)|[0-9a-f]{7,40})\b").unwrap());
    UNSTEADY.replace_all(text, "*").into_owned()
}

/// What the page should show of the output. It keeps what it has, while that is still true.
fn to_show(shown: &str, printed: &str) -> String {
    let fresh = match shown.strip_suffix(LEFT_OUT) {
        Some(start) => printed.split_inclusive('\n').take(start.lines().count()).chain([LEFT_OUT]).collect(),
        None => printed.to_owned(),
    };
    if steady(&fresh) == steady(shown) { shown.to_owned() } else { fresh }
}

/// Runs one command on an empty screen, and returns what it leaves there.
fn printed_by(terminal: &Terminal<'_>, command: &str) -> String {
    terminal.0.write("../command", command);
    terminal.tmux(r#"respawn-pane -k 'sh ../command; echo "<exit $?>"; cat'"#);
    if command.starts_with("loop-factory plan ") {
        for (prompt, answer) in ANSWERS {
            terminal.answers(prompt, answer);
        }
    }
    let screen = terminal.shows("<exit ").tmux("capture-pane -p -J");
    let (printed, ending) = screen.split_once("<exit ").unwrap();
    let exit = command.split_once("# exits ").map_or("0", |(_, code)| code);
    assert_eq!(ending.trim_end(), format!("{exit}>"), "{command}\n{printed}");
    printed.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// A `console` block, with each command's real output.
fn replay(terminal: &Terminal<'_>, block: &str) -> String {
    let mut replayed = String::new();
    for step in block.strip_prefix("$ ").expect("a console block opens with a command").split("\n$ ") {
        let step = format!("{}\n", step.trim_end());
        let (command, shown) = step.split_once('\n').unwrap();
        replayed += &format!("$ {command}\n{}", to_show(shown, &printed_by(terminal, command)));
    }
    replayed
}

fn write_if_a_file(lab: &Lab, block: &str) {
    if let Some(path) = block.lines().next().and_then(|line| line.strip_prefix("# ")) {
        lab.write(path, block);
    }
}

/// Follows a page from top to bottom, as its reader would.
fn follow(lab: &Lab, page: &str) {
    let terminal = lab.terminal("-x 200 -y 200", "cat");
    let written = std::fs::read_to_string(path_of(page)).unwrap();
    assert!(written.contains("```console\n"), "{page} shows no output");
    let mut parts: Vec<String> = written.split("```").map(str::to_owned).collect();
    for block in parts.iter_mut().skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("console", commands) => *block = format!("console\n{}", replay(&terminal, commands)),
            ("python" | "ini", content) => write_if_a_file(lab, content),
            _ => {}
        }
    }
    let real = parts.join("```");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path_of(page), real).unwrap();
    } else if let Some((shown, printed)) = written.split("```").zip(&parts).find(|(shown, printed)| shown != printed) {
        panic!("{page} shows\n{shown}\nbut the output is\n{printed}\nRun this test with UPDATE_DOCS=1 to rewrite it.");
    }
}

/// The project that the worked example opens with, committed, and a script in place of `claude`.
fn shop() -> Lab {
    let lab = Lab::bare().in_sandbox("bubblewrap").with_env("GIT_PAGER", "cat");
    // Debian's Python, which has Debian's pytest and needs no version manager's environment.
    lab.sh("ln -s /usr/bin/python3 ../bin/python3").ok();
    lab.script("../bin/claude", include_str!("../clients/shop-agent.sh"));
    for file in [blocks("docs/example.md", "python"), blocks("docs/example.md", "ini")].concat() {
        write_if_a_file(&lab, &file);
    }
    lab.write(".gitignore", "__pycache__/\n").git("init -q && git add -A && git commit -qm 'Add up prices'");
    lab
}

/// The shop, on a branch that rounds totals down, and that changed an old test to match.
fn shop_with_a_changed_test() -> Lab {
    let lab = shop();
    lab.git("switch -qc round-totals");
    lab.edit("shop.py", "sum(prices)", "sum(prices) // 10 * 10").edit("tests/test_total.py", "== 355", "== 350");
    lab.git("commit -qam 'Round totals down to ten cents'");
    lab
}

#[test]
fn only_durations_dates_and_ids_may_differ_from_the_page() {
    let shown = "passed in 0.2 s, 2 tests\ncommit 4085bbc of 2027-01-01\n";
    assert_eq!(to_show(shown, "passed in 11.5 s, 2 tests\ncommit 0192dbc of 2031-12-24\n"), shown);
    let other = shown.replace("2 tests", "3 tests");
    assert_eq!(to_show(shown, &other), other);
    assert_eq!(to_show("one\n...\n", "two\nthree\n"), "two\n...\n");
}

#[test]
#[ignore = "needs bubblewrap, tmux and pytest"]
fn the_readme_shows_real_output() {
    let lab = shop_with_a_changed_test();
    follow(&lab, "README.md");
    assert_eq!(lab.state("charge-shipping"), "archive");
}

#[test]
#[ignore = "needs bubblewrap, tmux and pytest"]
fn the_worked_example_goes_from_an_idea_to_a_commit() {
    let lab = shop();
    follow(&lab, "docs/example.md");
    assert!(lab.git("show HEAD:shop.py").contains("amount >= 5000"));
    assert_eq!(lab.git("status --short"), "");
}

#[test]
#[ignore = "needs bubblewrap, tmux and pytest"]
fn the_page_on_checks_shows_real_output() {
    let lab = shop();
    lab.run("init").ok();
    follow(lab.commit(), "docs/checks.md");
}

#[test]
#[ignore = "needs bubblewrap, tmux and pytest"]
fn the_pages_on_proof_show_real_output() {
    follow(&shop_with_a_changed_test(), "docs/prove.md");
    follow(&shop(), "docs/probes.md");
}
