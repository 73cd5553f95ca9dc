//! Our entries in an agent's settings file, whose every other byte is the user's.

use std::path::Path;

use jsonc_parser::cst::{CstArray, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

use super::writer::{Action, Aim, FileStatus, Planned};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::text;
use crate::base::text::Text;

const EMPTY: &str = "{}\n";

pub fn plan(root: &Path, path: &str, agent: &str, events: &[String], aim: Aim) -> Result<Planned> {
    let present = Planned::read(root, path)?;
    let mut text = present.clone().filter(|text| !text.content.trim().is_empty()).unwrap_or_else(|| Text::new(EMPTY));
    let edited = |source: &str, events: &[String]| edit(source, agent, events).map_err(|finding| finding.at(path));
    let (with, without) = (edited(&text.content, events)?, edited(&text.content, &[])?);
    let standing = match &text.content {
        now if *now == with => FileStatus::Current,
        now if *now == without => FileStatus::Missing,
        _ => FileStatus::Outdated,
    };
    let is_all_ours = text.with_lf() == edited(EMPTY, events)? && !root.join(path).is_symlink();
    let action = match (aim, standing) {
        (Aim::Uninstall, FileStatus::Missing) | (Aim::Install | Aim::Overwrite, FileStatus::Current) => Action::None,
        (Aim::Uninstall, _) if is_all_ours => Action::Remove,
        _ if present.is_none() => Action::Create,
        _ => Action::Update,
    };
    text.content = if aim == Aim::Uninstall { without } else { with };
    Ok(Planned::new(root, path, standing, action, text.encode()))
}

/// The settings with one entry of ours for each of the events, and none for any other.
fn edit(source: &str, agent: &str, events: &[String]) -> Result<String, Finding> {
    let unreadable = |line, why: String| {
        Finding::error(Code::BadSettings, line, why).hint("correct it, then run the command again; nothing was written")
    };
    let value: Value = serde_json::from_str(source)
        .map_err(|cause| unreadable(cause.line().max(1), format!("this is not JSON: {cause}")))?;
    let lists = value["hooks"].as_object().map(|hooks| hooks.values().all(Value::is_array));
    if !value.is_object() || (value.get("hooks").is_some() && lists != Some(true)) {
        let line = text::line_at(source, source.find("\"hooks\"").unwrap_or(0));
        return Err(unreadable(
            line,
            "the settings must be an object, whose `hooks` holds a list for each event".into(),
        ));
    }
    let document =
        CstRootNode::parse(source, &ParseOptions::default()).map_err(|cause| unreadable(1, cause.to_string()))?;
    let settings = document.object_value_or_set();
    // A missing binary, or another program of the same name, must never block the agent.
    let ours = format!("loop-factory hook {agent}");
    let command = format!("{ours} 2>/dev/null || true");
    let mut wanted: Vec<&String> = events.iter().collect();
    let mut emptied = false;
    for event in settings.object_value("hooks").iter().flat_map(CstObject::properties) {
        let (Some(name), Some(groups)) = (event.name().and_then(|name| name.decoded_value().ok()), event.array_value())
        else {
            continue;
        };
        let had_any = !groups.elements().is_empty();
        if keep_one(&groups, &ours, events.contains(&name)) {
            wanted.retain(|event| **event != name);
        } else if had_any && groups.elements().is_empty() {
            event.remove();
            emptied = true;
        }
    }
    for event in wanted {
        // The stop hook runs the spec's checks.
        let seconds = if event == "Stop" { 1800 } else { 20 };
        let groups = settings.object_value_or_set("hooks").array_value_or_set(event);
        groups.append(json!({"hooks": [{"type": "command", "command": (command.as_str()), "timeout": seconds}]}));
    }
    if let Some(hooks) = settings
        .get("hooks")
        .filter(|hooks| emptied && hooks.object_value().is_some_and(|hooks| hooks.properties().is_empty()))
    {
        hooks.remove();
    }
    Ok(document.to_string())
}

/// Removes our entries but the first, which stays as the user has tuned it if one is wanted. Says whether one stayed.
fn keep_one(groups: &CstArray, ours: &str, wanted: bool) -> bool {
    let mut kept = false;
    for group in groups.elements() {
        let Some(entries) = group.as_object().and_then(|group| group.array_value("hooks")) else { continue };
        for entry in entries.elements() {
            let command = entry
                .as_object()
                .and_then(|entry| entry.get("command")?.value()?.as_string_lit()?.decoded_value().ok());
            if !command.is_some_and(|command| command.contains(ours)) {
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
