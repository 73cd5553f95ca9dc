//! Claude Code, run headless.

use jiff::Timestamp;
use serde_json::Value;

use super::assignment::{Assignment, Task, verdict_schema};
use super::event::Activity;
use super::fault::Fault;
use super::login::Login;
use super::report::Report;

pub static LOGIN: Login = Login {
    variable: "CLAUDE_CONFIG_DIR",
    folder: ".claude",
    credentials: ".credentials.json",
    settings: &["settings.json", "CLAUDE.md"],
    libraries: &["skills", "agents", "commands", "hooks"],
    variable_prefixes: &["ANTHROPIC_", "CLAUDE_CODE_", "DISABLE_"],
};

pub fn command(assignment: Option<&Assignment<'_>>) -> Vec<String> {
    let tools = match assignment.map(|assignment| assignment.task) {
        Some(Task::Review) => "--permission-mode dontAsk --tools Read,Grep,Glob",
        Some(Task::Build) | None => "--permission-mode acceptEdits --allowedTools Bash",
    };
    let mut words: Vec<String> =
        format!("claude -p --output-format stream-json --verbose {tools}").split(' ').map(str::to_owned).collect();
    if let Some(Assignment { task, model, tools, usd_left, mail, .. }) = assignment {
        words.push(match task {
            Task::Build => format!("--add-dir={}", mail.display()),
            Task::Review => format!("--json-schema={}", verdict_schema()),
        });
        words.push(format!("--max-budget-usd={:.4}", usd_left.max(0.0001)));
        words.extend(tools.map(|tools| format!("--tools={}", tools.join(","))));
        words.extend(model.map(|model| format!("--model={model}")));
    }
    words
}

pub fn read(event: &Value, report: &mut Report) -> Vec<Activity> {
    match (event["type"].as_str(), event["subtype"].as_str()) {
        (Some("assistant" | "user"), _) => {
            // Each block of a message repeats its usage. The result gives the true total.
            let message = event["message"]["id"].as_str().filter(|id| *id != report.last_message);
            if let Some((id, tokens)) = message.zip(tokens(&event["message"]["usage"])) {
                id.clone_into(&mut report.last_message);
                report.usage.tokens = Some(report.usage.tokens.unwrap_or(0).saturating_add(tokens));
            }
            let blocks = event["message"]["content"].as_array().into_iter().flatten();
            return blocks.filter_map(activity).collect();
        }
        // Left alone, it would retry a bad key for three minutes.
        (Some("system"), Some("api_retry"))
            if matches!(event["error"].as_str(), Some("authentication_failed" | "billing_error")) =>
        {
            report.fault = Some(Fault::Account(format!(
                "{} (HTTP {})",
                event["error"].as_str().unwrap_or_default(),
                event["error_status"]
            )));
            report.finished = true;
        }
        (Some("rate_limit_event"), _) if event["rate_limit_info"]["status"] == "rejected" => {
            report.limit_resets =
                event["rate_limit_info"]["resetsAt"].as_i64().and_then(|second| Timestamp::from_second(second).ok());
        }
        (Some("result"), _) => read_result(event, report),
        _ => {}
    }
    Vec::new()
}

fn activity(block: &Value) -> Option<Activity> {
    match block["type"].as_str()? {
        "text" => Some(Activity::Said(block["text"].as_str()?.to_owned())),
        "tool_use" => Some(Activity::Tool { name: block["name"].as_str()?.to_owned(), input: block["input"].clone() }),
        "tool_result" if block["is_error"] == true => {
            let content = &block["content"];
            Some(Activity::ToolFailed(content.as_str().or(content[0]["text"].as_str())?.to_owned()))
        }
        _ => None,
    }
}

fn read_result(event: &Value, report: &mut Report) {
    report.finished = true;
    report.usage.usd = event["total_cost_usd"].as_f64();
    report.usage.tokens = tokens(&event["usage"]);
    report.answer =
        Some(&event["structured_output"]).filter(|value| value.is_object()).map(Value::to_string).unwrap_or_default();
    // After an API failure the subtype still says `success`.
    if event["is_error"] != true {
        return;
    }
    let message = [&event["result"], &event["errors"][0], &event["subtype"]].into_iter().find_map(Value::as_str);
    let message = message.unwrap_or("an error with no message");
    let in_message = || Timestamp::from_second(message.rsplit_once('|')?.1.trim().parse().ok()?).ok();
    report.fault = Some(match Fault::from_message(message, event["api_error_status"].as_u64()) {
        Fault::Limited { message, .. } => Fault::Limited { message, until: report.limit_resets.or_else(in_message) },
        _ if event["subtype"] == "error_max_budget_usd" => Fault::Spent("it reached its budget of dollars".into()),
        fault => fault,
    });
}

fn tokens(usage: &Value) -> Option<u64> {
    let counts = ["input_tokens", "output_tokens", "cache_creation_input_tokens"].map(|key| usage[key].as_u64());
    counts.into_iter().flatten().reduce(u64::saturating_add)
}
