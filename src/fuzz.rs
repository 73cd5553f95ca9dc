//! What `cargo fuzz` feeds: every parser that is our own. The first byte picks one.

use serde_json::Value;

use crate::base::paths::ProjectPath;
use crate::base::text::Text;
use crate::base::{shell, text, yaml};
use crate::breaker::{Detector, Knowledge, Limits, Request};
use crate::config::settings;
use crate::features::{architecture, import};
use crate::host::mask;
use crate::proof::rules;
use crate::spec::{Need, Spec, Topic, edit};
use crate::store::record;
use crate::{engine, proof, spec};

const PARSERS: [fn(Text); 10] = [
    |text| {
        let (whole, brief) = (Spec::parse(&text.content, "a"), Spec::parse_for(Need::Intent, &text.content, "a"));
        assert_eq!((whole.intent(), whole.gate.is_passed()), (brief.intent(), brief.gate.is_passed()));
    },
    |mut text| {
        edit::clear_samples(&mut text);
        edit::open_topics(&mut text);
        edit::set_answer(&mut text, Topic::Owner, "é");
        edit::set_text(&mut text, "grill", "completed");
        edit::append_to_list(&mut text, "verification", "é", &["a".into(), "é".into()]);
        edit::add_criterion(&mut text, "é");
        edit::quote_as_context(&mut text, "é");
    },
    |text| assert!(spec::short_cut_agrees(&text.content)),
    |text| {
        let read = yaml::parse(&yaml::quote(&text.content), 1).expect("quoted text is valid YAML");
        assert_eq!(read.text(), Some(text.content.as_str()));
        engine::Definition::examine(&text.content);
    },
    |text| {
        shell::commands(&text.content)
            .iter()
            .for_each(|command| _ = (command.operands(), command.only_reads(), command.edits_in_place()))
    },
    |text| {
        let mut test_report = proof::TestReport::default();
        text.content.lines().for_each(|line| test_report.read(line));
        proof::TestReport::from_junit(&text.content);
    },
    |text| {
        let mut detector = Detector::default();
        let steps = text
            .content
            .lines()
            .filter_map(|line| Request::read(&serde_json::from_str::<Value>(line).ok()?, Limits::default()).ok());
        steps.for_each(|request| _ = detector.observe(&request.step, Knowledge::Results, request.limits));
    },
    |text| {
        rules::blocks::of_file(&text.content)
            .iter()
            .for_each(|block| _ = (block.header(), block.decorators(), block.children(), block.content(true)))
    },
    |text| {
        import::from_issue(1, "T", &text.content, "u");
        assert!(!text::inert(&mask::Mask::default().apply(&text.content)).contains('\u{1b}'));
        let _ =
            (architecture::Trigger::parse(&text.content), settings::parse_toml::<settings::Settings>(&text.content));
    },
    |text| _ = record::Trace::parse(ProjectPath::default(), text).tips(),
];

pub fn feed(bytes: &[u8]) {
    if let [choice, rest @ ..] = bytes
        && let Ok(text) = Text::decode(rest.to_vec())
    {
        assert_eq!(text.encode(), rest);
        PARSERS[usize::from(*choice) % PARSERS.len()](text);
    }
}
