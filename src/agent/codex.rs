//! Codex, run headless.

use jiff::{Timestamp, ZonedDateTime, civil};
use serde_json::{Value, json};

use super::assignment::{Assignment, SCHEMA_FILE, Task};
use super::event::Activity;
use super::fault::Fault;
use super::login::Login;
use super::report::Report;

pub static LOGIN: Login = Login {
    variable: "CODEX_HOME",
    folder: ".codex",
    credentials: "auth.json",
    settings: &["config.toml", "AGENTS.md"],
    libraries: &["agents", "prompts"],
    variable_prefixes: &["OPENAI_", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"],
};

pub fn command(assignment: Option<&Assignment<'_>>) -> Vec<String> {
    // Its own sandbox fails inside ours, and then every command fails while it reports success.
    let sandbox = match assignment.map(|assignment| (assignment.is_confined, assignment.task)) {
        Some((true, _)) => "danger-full-access",
        Some((false, Task::Review)) => "read-only",
        Some((false, Task::Build)) | None => "workspace-write",
    };
    let mut words: Vec<String> =
        format!(r#"codex exec --json -s {sandbox} -c approval_policy="never""#).split(' ').map(str::to_owned).collect();
    if let Some(Assignment { task, model, mail, .. }) = assignment {
        words.push(match task {
            Task::Build => format!("--add-dir={}", mail.display()),
            Task::Review => format!("--output-schema={}", mail.join(SCHEMA_FILE).display()),
        });
        words.extend(model.map(|model| format!("--model={model}")));
    }
    words.push("-".into());
    words
}

/// The variables that a `config.toml` names as holding its providers' keys.
pub fn key_variables(config: &str) -> Vec<String> {
    let config: Value = toml::from_str(config).unwrap_or_default();
    let providers = config["model_providers"].as_object().into_iter().flat_map(|providers| providers.values());
    providers.filter_map(|provider| Some(provider["env_key"].as_str()?.to_owned())).collect()
}

/// From `Try again at 3:04 PM.` or `try again at Jan 2nd, 2027 3:04 PM.`, in local time.
fn reset_time(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let typed = message.rsplit_once("again at ")?.1.trim_end_matches('.');
    let typed =
        ["st,", "nd,", "rd,", "th,"].iter().fold(typed.to_owned(), |typed, ordinal| typed.replace(ordinal, ","));
    let today = || civil::Time::strptime("%I:%M %p", &typed).map(|time| now.date().to_datetime(time));
    let minute = civil::DateTime::strptime("%b %d, %Y %I:%M %p", &typed).or_else(|_| today()).ok()?;
    // The seconds are left out, so the limit may last to the end of that minute.
    minute
        .to_zoned_datetime(now.time_zone().clone())
        .ok()?
        .timestamp()
        .checked_add(std::time::Duration::from_secs(59))
        .ok()
}

pub fn read(event: &Value, report: &mut Report) -> Vec<Activity> {
    match event["type"].as_str() {
        Some(stage @ ("item.started" | "item.completed")) => {
            let activity = activity(stage, &event["item"]);
            if let Some(Activity::Said(words)) = &activity {
                report.answer.clone_from(words);
            }
            return Vec::from_iter(activity);
        }
        Some("turn.completed") => {
            let count = |key: &str| event["usage"][key].as_u64();
            let fresh = count("input_tokens").map(|all| all.saturating_sub(count("cached_input_tokens").unwrap_or(0)));
            report.usage.tokens = fresh.map(|input| input.saturating_add(count("output_tokens").unwrap_or(0)));
            report.finished = true;
        }
        Some("turn.failed") => {
            let message = event["error"]["message"].as_str().unwrap_or("an error with no message");
            report.fault = Some(match Fault::from_message(message, None) {
                Fault::Limited { message: short, .. } => {
                    Fault::Limited { message: short, until: reset_time(message, &ZonedDateTime::now()) }
                }
                fault => fault,
            });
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_usage_limit_s_reset_is_read_in_local_time() {
        let now: ZonedDateTime = "2027-01-01T10:00+02:00[+02:00]".parse().unwrap();
        let reset = |message| reset_time(message, &now).map(|time| time.to_string());
        assert_eq!(reset("Limit hit. Try again at 3:04 PM.").as_deref(), Some("2027-01-01T13:04:59Z"));
        assert_eq!(reset("or try again at Jan 2nd, 2027 9:00 AM.").as_deref(), Some("2027-01-02T07:00:59Z"));
        assert_eq!(reset("Try again later."), None);
    }
}
