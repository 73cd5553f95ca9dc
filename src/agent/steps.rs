//! Finished tool calls, out of an agent's live stream or its transcript.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::breaker::Step;

/// Calls that never get a result must not fill memory.
const MAX_PENDING: usize = 64;

#[derive(Debug, Default)]
pub struct Steps {
    pending: HashMap<String, (String, Value)>,
    /// Codex reports a command twice in a transcript that has these.
    has_items: bool,
}

impl Steps {
    pub fn read(&mut self, event: &Value) -> Vec<Step> {
        let payload = &event["payload"];
        let mut steps = match (event["type"].as_str(), payload["type"].as_str()) {
            (Some("assistant" | "user"), _) => self.claude(event),
            (Some("item.completed"), _) => Vec::from_iter(codex_item(&event["item"])),
            (Some("event_msg"), Some("item_completed")) => {
                self.has_items = true;
                Vec::from_iter(codex_item(&payload["item"]))
            }
            (Some("response_item"), Some(kind)) if !self.has_items => Vec::from_iter(self.older_codex(kind, payload)),
            _ => Vec::new(),
        };
        steps.iter_mut().for_each(|step| step.at_ms = Step::instant_of(&event["timestamp"]));
        steps
    }

    fn call(&mut self, id: &Value, tool: &Value, args: Value) {
        if self.pending.len() >= MAX_PENDING {
            self.pending.clear();
        }
        self.pending.insert(id.to_string(), (tool.as_str().unwrap_or_default().to_owned(), args));
    }

    fn claude(&mut self, event: &Value) -> Vec<Step> {
        let agent = ["parent_tool_use_id", "agentId"].iter().find_map(|key| Step::words_of(&event[key]));
        let mut steps = Vec::new();
        for block in event["message"]["content"].as_array().into_iter().flatten() {
            if block["type"] == "tool_use" {
                self.call(&block["id"], &block["name"], block["input"].clone());
            } else if let Some((tool, args)) = self.pending.remove(&block["tool_use_id"].to_string()) {
                // Claude Code appends reminders of its own, which come and go.
                let content = &block["content"];
                let said = Step::words_of(
                    Some(&content[0]["text"])
                        .filter(|text| text.is_string() && content[1].is_null())
                        .unwrap_or(content),
                );
                let said = said.unwrap_or_default().split("<system-reminder>").next().unwrap_or_default().to_owned();
                steps.push(Step { agent: agent.clone(), ..ended(tool, args, said, block["is_error"] == true) });
            }
        }
        steps
    }

    fn older_codex(&mut self, kind: &str, payload: &Value) -> Option<Step> {
        if kind.ends_with("_call") {
            let arguments = payload["arguments"].as_str().and_then(|text| serde_json::from_str(text).ok());
            self.call(&payload["call_id"], &payload["name"], arguments.unwrap_or_else(|| payload["input"].clone()));
            return None;
        }
        let (tool, args) = self.pending.remove(&payload["call_id"].to_string())?;
        let said = Step::words_of(&payload["output"]).unwrap_or_default();
        let code = ["exited with code ", "Exit code: ", "\"exit_code\":"]
            .iter()
            .find_map(|mark| Some(said.split_once(mark)?.1));
        let failed = code.is_some_and(|code| !code.starts_with('0'));
        Some(ended(tool, args, said, failed))
    }
}

fn ended(tool: String, args: Value, said: String, failed: bool) -> Step {
    let (error, result) = if failed { (Some(said), None) } else { (None, Some(said)) };
    Step { tool, args, error, result, ..Step::default() }
}

fn codex_item(item: &Value) -> Option<Step> {
    let failed = item["status"] == "failed" || item["exit_code"].as_i64().is_some_and(|code| code != 0);
    let words = |key: &str| Step::words_of(&item[key]).unwrap_or_default();
    Some(match item["type"].as_str()?.replace('_', "").to_lowercase().as_str() {
        "commandexecution" => {
            let command = item["command"].as_array().and_then(|words| words.last()).unwrap_or(&item["command"]);
            let said = if failed {
                format!("Exit code {}\n{}", item["exit_code"], words("aggregated_output"))
            } else {
                words("aggregated_output")
            };
            ended("Bash".into(), json!({"command": command}), said, failed)
        }
        "filechange" => {
            let args = match item["changes"]
                .as_object()
                .filter(|changes| changes.len() == 1)
                .and_then(|changes| changes.iter().next())
            {
                Some((path, change)) => {
                    json!({"path": path, "diff": change["unified_diff"], "content": change["content"]})
                }
                // The live stream names the files and not the text, so each edit must be taken as a new one.
                None => json!({"path": item["changes"][0]["path"], "changes": item["changes"], "item": item["id"]}),
            };
            ended("apply_patch".into(), args, words("status"), failed)
        }
        "mcptoolcall" => ended(words("tool"), item["arguments"].clone(), words("error") + &words("result"), failed),
        _ => return None,
    })
}
