//! What `cargo fuzz` feeds: every parser that is our own. The first byte picks one.

use serde_json::Value;

use crate::base::paths::ProjectPath;
use crate::base::text::Text;
use crate::base::{shell, text, yaml};
use crate::breaker::{Detector, Knowledge, Limits, Request};
use crate::config::settings;
use crate::features::{architecture, import};
use crate::host::mask;
use crate::spec::{Need, Spec, Topic, edit};
use crate::store::record;
use crate::{engine, proof, spec};

/// The seeds in `fuzz/run` pick a parser by its place here.
const PARSERS: [fn(Text); 10] = [
    read_spec,
    edit_spec,
    compare_markdown_readers,
    read_yaml,
    read_shell,
    read_test_report,
    detect_loops,
    read_source,
    read_outside_text,
    read_trace,
];

pub fn feed(bytes: &[u8]) {
    if let [choice, rest @ ..] = bytes
        && let Ok(text) = Text::decode(rest.to_vec())
    {
        assert_eq!(text.encode(), rest);
        PARSERS[usize::from(*choice) % PARSERS.len()](text);
    }
}

fn read_spec(text: Text) {
    let whole = Spec::parse(&text.content, "a");
    let brief = Spec::parse_for(Need::Intent, &text.content, "a");
    assert_eq!(whole.intent(), brief.intent());
    assert_eq!(whole.gate.is_passed(), brief.gate.is_passed());
}

fn edit_spec(mut text: Text) {
    edit::clear_samples(&mut text);
    edit::open_topics(&mut text);
    edit::set_answer(&mut text, Topic::Owner, "é");
    edit::set_text(&mut text, "grill", "completed");
    edit::set_list(&mut text, "verification", &["a".into(), "é".into()]);
    edit::add_criterion(&mut text, "é");
    edit::quote_as_context(&mut text, "é");
}

fn compare_markdown_readers(text: Text) {
    assert!(spec::short_cut_agrees(&text.content));
}

fn read_yaml(text: Text) {
    let read = yaml::parse(&yaml::quote(&text.content), 1).expect("quoted text is valid YAML");
    assert_eq!(read.text(), Some(text.content.as_str()));
    engine::Definition::examine(&text.content);
}

fn read_shell(text: Text) {
    for command in shell::commands(&text.content) {
        command.operands();
        command.only_reads();
        command.edits_in_place();
        command.script();
    }
    assert!(text.content.contains('\0') || shell::strict(&text.content).len() >= text.content.len());
    shell::outline(&text.content);
}

fn read_test_report(text: Text) {
    proof::read_output(&text.content);
    proof::TestReport::from_junit(&text.content);
}

fn detect_loops(text: Text) {
    let mut detector = Detector::default();
    for line in text.content.lines() {
        if let Ok(body) = serde_json::from_str::<Value>(line)
            && let Ok(request) = Request::read(&body, Limits::default())
        {
            detector.observe(&request.step, Knowledge::Results, request.limits);
        }
    }
}

fn read_source(text: Text) {
    for code in proof::language::ALL.iter().filter_map(|language| language.code()) {
        if let Ok(outline) = proof::code::Outline::read(code, "test", &text.content) {
            let _ = code.doc_tests(&outline.tree);
            let _ = code.suppressions(&outline.tree);
        }
    }
}

fn read_outside_text(text: Text) {
    import::from_issue(1, "T", &text.content, "u");
    assert!(!mask::stored(&text.content).contains('\u{1b}'));
    let _ = architecture::Trigger::parse(&text.content);
    let _ = settings::parse_toml::<settings::Settings>(&text.content);
}

fn read_trace(text: Text) {
    record::Trace::parse(ProjectPath::default(), text).tips();
}
