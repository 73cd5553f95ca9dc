//! Every reader, with its file as people save it, and with files that are past its limits.

use crate::lab::{Lab, Ran};

const DEFINITION: &str = "id: é\ninitialState: a\nstates:\n  - id: a\n  - {id: b, isTerminal: true}\ntransitions:\n  - {id: go, from: a, to: b, allowedActors: [human]}\n";
const TASKPACK: &str = "apiVersion: loopwright.dev/v1alpha1\nkind: Taskpack\nmetadata:\n  name: pack\nspec:\n  goal:\n    candidate: Déjà vu\n  \
    roles:\n    - {id: author, provider: anthropic}\n  verification:\n    localChecks:\n      - {id: z, implementation: json-artifact.v1, parameters: {path: z}}\n";
const LOOP: &str =
    "id: own\ntitle: Déjà\ntrigger: manual\nmax_iterations: 2\ncheck: 'true'\nexit_condition: E\nfirst_step: F\n";

/// Each file, and a command whose output depends on it.
fn readers() -> (Lab, Vec<(&'static str, &'static str)>) {
    let lab = Lab::new();
    lab.shipped("old", "", "old.rs").active("a", "").write("old.rs", "changed").run("arch init").ok();
    lab.spec("b", "")
        .settings("agent = 'codex'\n[budget]\niterations = 2\n")
        .write("factory/templates/implement.md", "For {{ spec.id }}\n");
    lab.write("d.yaml", DEFINITION)
        .write("pack.yaml", TASKPACK)
        .write("factory/loops/own.yaml", LOOP)
        .write("../bin/codex", "");
    lab.write("prd.json", "{\"userStories\": [\n{\"id\": \"x\", \"title\": \"Déjà\"}]}\n").commit();
    let readers = vec![
        ("factory/specs/inbox/b.md", "show b --json"),
        ("factory/factory.toml", "scan --format matrix"),
        ("../home/.config/loop-factory/policy.toml", "run b --dry-run --json --agent-command true"),
        ("factory/loops/own.yaml", "loops show own --json"),
        ("d.yaml", "loops diagram d.yaml"),
        ("factory/architecture.yaml", "arch diagram"),
        ("pack.yaml", "run --taskpack pack.yaml --dry-run --json --agent-command true"),
        ("factory/events/a.jsonl", "log a --json"),
        ("factory/reviews/old.accepted.json", "check"),
        ("prd.json", "import prd.json --dry-run --json"),
    ];
    (lab, readers)
}

#[test]
fn every_saved_form_reads_as_the_clean_file() {
    let (lab, readers) = readers();
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for (path, line) in readers {
        let (text, clean) = (lab.read(path), lab.run(line).ok().stdout);
        let crlf = text.replace('\n', "\r\n");
        let forms = [
            format!("\u{feff}{crlf}"),
            format!("\n\n{text}\n\n"),
            text.trim_end().to_owned(),
            text.replace('\n', "  \n"),
            text.replace('\n', "\r"),
        ];
        for form in forms.map(String::into_bytes).into_iter().chain([utf16(&crlf)]) {
            assert_eq!(
                lab.write(path, &form).run(line).ok().stdout,
                clean,
                "{path}: {:?}",
                String::from_utf8_lossy(&form)
            );
        }
        lab.write(path, text);
    }
}

/// With 400 MB of address space, and 20 seconds of work.
fn capped(lab: &Lab, line: &str) -> Ran {
    lab.sh(&format!("ulimit -v 400000; ulimit -t 20; exec loop-factory {line}"))
}

#[track_caller]
fn is_refused(ran: Ran, path: &str, cause: &str) {
    assert!([Some(1), Some(2)].contains(&ran.code), "{path}: {ran:?}");
    ran.says(path.rsplit('/').next().unwrap()).says(cause).says("hint:");
}

#[test]
fn a_file_that_is_huge_endless_or_a_cycle_of_links_is_refused_by_name() {
    let (lab, readers) = readers();
    for (path, line) in readers {
        let (text, file) = (lab.read(path), lab.repo.join(path));
        std::fs::File::options().write(true).open(&file).unwrap().set_len(8 << 30).unwrap();
        is_refused(capped(&lab, line), path, "larger than");
        for target in ["/dev/zero", file.to_str().unwrap()] {
            lab.sh(&format!("rm {path}; ln -s {target} {path}")).ok();
            is_refused(capped(&lab, if path.contains("inbox") { "check --strict" } else { line }), path, "");
        }
        lab.sh(&format!("rm {path}")).ok();
        lab.write(path, text);
    }
    lab.sh("ln -s .. factory/specs/archive/up").ok();
    capped(&lab, "scan --all").ok().says("links are not followed");
}

#[test]
fn deep_nesting_and_aliases_that_multiply_are_refused_by_name() {
    let (lab, readers) = readers();
    let deep = "[".repeat(20_000) + &"]".repeat(20_000);
    let level = |number: usize| format!("k{number}: &k{number} [{}]\n", format!("*k{}, ", number - 1).repeat(9));
    let bomb = "k0: &k0 [x]\n".to_owned() + &(1..12).map(level).collect::<String>();
    for (path, line) in readers.into_iter().filter(|(path, _)| !path.ends_with(".jsonl")) {
        let text = lab.read(path);
        let hostile = match path.rsplit('.').next().unwrap() {
            "md" => vec![format!("---\nid: b\nx: {deep}\n---\n"), format!("---\nid: b\n{bomb}---\n")],
            "yaml" => vec![format!("x: {deep}"), bomb.clone()],
            "toml" => vec![format!("x = {deep}")],
            _ => vec![format!("{{\"userStories\": [{{\"x\": {deep}}}]}}")],
        };
        hostile.iter().for_each(|text| is_refused(capped(lab.write(path, text), line), path, ""));
        lab.write(path, text);
    }
    for markdown in [
        ">".repeat(500_000),
        "- ".repeat(250_000),
        "[".repeat(500_000),
        "*a ".repeat(150_000),
        "# Criteria\n- a\n".repeat(60_000),
    ] {
        capped(lab.write("factory/specs/inbox/b.md", markdown), "show b --json").ok();
    }
}

#[test]
fn a_template_that_never_ends_is_refused_by_name() {
    let (lab, _) = readers();
    for template in [
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}",
        "{{ 'x' * 99999999999 }}",
        &format!("{{{{ {}1{} }}}}", "(".repeat(50_000), ")".repeat(50_000)),
    ] {
        is_refused(
            capped(lab.write("factory/templates/implement.md", template), "dispatch b"),
            "implement.md",
            "template",
        );
    }
}
