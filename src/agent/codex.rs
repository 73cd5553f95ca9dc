//! Codex, run headless.

use serde_json::{Value, json};

use super::report::{Activity, Fault, Report};

pub fn command() -> Vec<String> {
    let line = r#"codex exec --json -s workspace-write -c approval_policy="never" -"#;
    line.split(' ').map(str::to_owned).collect()
}

pub fn read(event: &Value, report: &mut Report) -> Vec<Activity> {
    match event["type"].as_str() {
        Some(stage @ ("item.started" | "item.completed")) => return Vec::from_iter(activity(stage, &event["item"])),
        Some("turn.completed") => {
            let count = |key: &str| event["usage"][key].as_u64();
            let fresh = count("input_tokens").map(|all| all.saturating_sub(count("cached_input_tokens").unwrap_or(0)));
            report.usage.tokens = fresh.map(|input| input.saturating_add(count("output_tokens").unwrap_or(0)));
            report.finished = true;
        }
        Some("turn.failed") => {
            let message = event["error"]["message"].as_str().unwrap_or("an error with no message");
            report.fault = Some(Fault::from_message(message, None));
            report.finished = true;
        }
        _ => {}
    }
    Vec::new()
}

fn activity(stage: &str, item: &Value) -> Option<Activity> {
    let tool = |name: &str, input: Value| Some(Activity::Tool { name: name.to_owned(), input });
    match (stage, item["type"].as_str()?) {
        ("item.completed", "agent_message") => Some(Activity::Said(item["text"].as_str()?.to_owned())),
        ("item.started", "command_execution") => tool("Bash", json!({"command": item["command"]})),
        ("item.started", "mcp_tool_call") => tool(item["tool"].as_str()?, item["arguments"].clone()),
        ("item.completed", "file_change") => tool("Edit", json!({"file_path": item["changes"][0]["path"]})),
        ("item.completed", "command_execution") if item["status"] == "failed" => Some(Activity::ToolFailed(format!(
            "Exit code {} {}",
            item["exit_code"],
            item["aggregated_output"].as_str()?
        ))),
        _ => None,
    }
}
