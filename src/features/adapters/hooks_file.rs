//! Our entries in an agent's settings file, whose every other byte is the user's.

use std::path::Path;

use jsonc_parser::cst::{CstArray, CstNode, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

use super::gist::gist;
use super::writer::{Action, FileGoal, FileStatus, Planned};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::text;
use crate::base::text::Text;

const EMPTY: &str = "{}\n";

/// Plans for the settings file at `path`, so that it has our hook for each of the events, or has none.
pub fn plan(root: &Path, path: &str, agent: &str, events: &[String], goal: FileGoal) -> Result<Planned> {
    let present = Planned::read(root, path)?;
    let exists = present.is_some();
    let mut text = present.filter(|text| !text.content.trim().is_empty()).unwrap_or_else(|| Text::new(EMPTY));
    let edited = |source: &str, events: &[String]| edit(source, agent, events).map_err(|finding| finding.at(path));
    let with_ours = edited(&text.content, events)?;
    let without_ours = edited(&text.content, &[])?;
    let status = if text.content == with_ours {
        FileStatus::Current
    } else if text.content == without_ours {
        FileStatus::Missing
    } else {
        FileStatus::Outdated
    };
    let is_all_ours = gist(path, &text.content) == gist(path, &edited(EMPTY, events)?) && !root.join(path).is_symlink();
    let action = match (goal, status) {
        (FileGoal::Uninstall, FileStatus::Missing) | (FileGoal::Install | FileGoal::Overwrite, FileStatus::Current) => {
            Action::None
        }
        (FileGoal::Uninstall, _) if is_all_ours => Action::Remove,
        _ if exists => Action::Update,
        _ => Action::Create,
    };
    text.content = if goal == FileGoal::Uninstall { without_ours } else { with_ours };
    Ok(Planned::new(root, path, status, action, text.encode()))
}

/// The settings with one entry of ours for each of the events, and none for any other.
fn edit(source: &str, agent: &str, events: &[String]) -> Result<String, Finding> {
    check_shape(source)?;
    let document =
        CstRootNode::parse(source, &ParseOptions::default()).map_err(|cause| unreadable(1, cause.to_string()))?;
    let settings = document.object_value_or_set();
    let ours = format!("loop-factory hook {agent}");
    let mut missing: Vec<&String> = events.iter().collect();
    let mut removed_an_event = false;
    let present = settings.object_value("hooks").map(|hooks| hooks.properties()).unwrap_or_default();
    for event in present {
        let Some(name) = event.name().and_then(|name| name.decoded_value().ok()) else { continue };
        let Some(groups) = event.array_value() else { continue };
        let had_any = !groups.elements().is_empty();
        if keep_one(&groups, &ours, events.contains(&name)) {
            missing.retain(|event| **event != name);
        } else if had_any && groups.elements().is_empty() {
            event.remove();
            removed_an_event = true;
        }
    }
    for event in missing {
        add_entry(&settings, event, &ours);
    }
    if removed_an_event
        && let Some(hooks) = settings.get("hooks")
        && hooks.object_value().is_some_and(|events| events.properties().is_empty())
    {
        hooks.remove();
    }
    Ok(document.to_string())
}

/// Requires strict JSON, in a shape that hooks can be added to.
fn check_shape(source: &str) -> Result<(), Finding> {
    let settings: Value = serde_json::from_str(source)
        .map_err(|cause| unreadable(cause.line().max(1), format!("this is not JSON: {cause}")))?;
    let hooks_are_lists = match settings.get("hooks") {
        Some(Value::Object(events)) => events.values().all(Value::is_array),
        Some(_) => false,
        None => true,
    };
    if settings.is_object() && hooks_are_lists {
        return Ok(());
    }
    let line = text::line_at(source, source.find("\"hooks\"").unwrap_or(0));
    Err(unreadable(line, "the settings must be an object, whose `hooks` holds a list for each event".into()))
}

fn unreadable(line: usize, why: String) -> Finding {
    Finding::error(Code::BadSettings, line, why).hint("correct it, then run the command again; nothing was written")
}

fn add_entry(settings: &CstObject, event: &str, ours: &str) {
    // A missing binary, or another program of the same name, must never block the agent.
    let command = format!("{ours} 2>/dev/null || true");
    // The stop hook runs the spec's checks.
    let seconds = if event == "Stop" { 1800 } else { 20 };
    let groups = settings.object_value_or_set("hooks").array_value_or_set(event);
    groups.append(json!({"hooks": [{"type": "command", "command": (command.as_str()), "timeout": seconds}]}));
}

/// Removes our entries but the first, which stays as the user has tuned it if one is wanted. Says whether one stayed.
fn keep_one(groups: &CstArray, ours: &str, wanted: bool) -> bool {
    let mut kept = false;
    for group in groups.elements() {
        let Some(entries) = group.as_object().and_then(|group| group.array_value("hooks")) else { continue };
        for entry in entries.elements() {
            if !command_of(&entry).is_some_and(|command| command.contains(ours)) {
                continue;
            }
            if wanted && !kept {
                kept = true;
            } else if entries.elements().len() == 1 {
                group.remove();
                break;
            } else {
                entry.remove();
            }
        }
    }
    kept
}

fn command_of(entry: &CstNode) -> Option<String> {
    entry.as_object()?.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_and_removing_our_hooks_gives_back_the_user_s_bytes() {
        let events = ["Stop".to_owned(), "PreToolUse".to_owned()];
        let theirs =
            r#"{"z": 1.50, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say \u00e9"}]}]}, "a": []}"#;
        let pretty = serde_json::to_string_pretty(&serde_json::from_str::<Value>(theirs).unwrap()).unwrap();
        for source in [
            pretty.clone(),
            pretty.replace("  ", "\t").replace('\n', "\r\n"),
            "{\n    \"model\": \"opus\"\n}\n".into(),
            EMPTY.into(),
        ] {
            let with = edit(&source, "claude", &events).unwrap();
            assert_eq!((with.matches("hook claude").count(), &edit(&with, "claude", &events).unwrap()), (2, &with));
            assert_eq!(edit(&with, "claude", &[]).unwrap(), source);
        }
        // A file on one line is spread over several, and keeps its text.
        let restored = edit(&edit(theirs, "claude", &events).unwrap(), "claude", &[]).unwrap();
        assert_eq!(restored.split_whitespace().collect::<String>(), theirs.split_whitespace().collect::<String>());
    }
}
