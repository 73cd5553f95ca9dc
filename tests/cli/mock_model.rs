//! A scripted model on loopback, speaking just enough of the two APIs for the real agent CLIs.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::loopback::{self, Request, Response};

pub enum Reply {
    Shell(String),
    /// Any other tool, by its name and input. For Codex, a string is a patch.
    Tool(&'static str, Value),
    Text(String),
    /// Claude's structured-output tool, or Codex's last message.
    Verdict(Value),
    Error(u16, Value),
}

pub struct MockModel {
    port: u16,
    pub requests: Arc<Mutex<Vec<Value>>>,
}

impl MockModel {
    /// The script gets the request, and how many tool results it holds.
    pub fn start(script: impl Fn(&str, usize) -> Reply + Send + 'static) -> Self {
        require_only_loopback();
        let requests: Arc<Mutex<Vec<Value>>> = Arc::default();
        let seen = Arc::clone(&requests);
        let port = loopback::serve(move |Request { path, body, .. }| {
            let results = body.matches("\"tool_result\"").count() + body.matches("_call_output\"").count();
            let stream = |all| Response::new(200, events(all)).header("content-type", "text/event-stream");
            let Some(request) = serde_json::from_str(&body).ok().filter(|_| !path.contains("count_tokens")) else {
                return Response::json(404, json!({}));
            };
            seen.lock().unwrap().push(request);
            match script(&body, results) {
                Reply::Error(status, error) => Response::json(status, error),
                reply if path.contains("/messages") => stream(claude_events(reply, results)),
                reply => stream(codex_events(reply, results)),
            }
        });
        Self { port, requests }
    }

    /// Puts both CLIs on the lab's PATH, from the scratch install in `LOOP_FACTORY_AGENTS`, pointed at this mock.
    pub fn serve(&self, lab: Lab) -> Lab {
        let install =
            std::env::var("LOOP_FACTORY_AGENTS").expect("LOOP_FACTORY_AGENTS names the npm install that .ci/run makes");
        lab.tools("node bash").sh(&format!("ln -s {install}/node_modules/@anthropic-ai/claude-code-linux-*64/claude {install}/node_modules/.bin/codex ../bin")).ok();
        let url = format!("http://127.0.0.1:{}", self.port);
        let provider = format!(
            "name = 'mock'\nbase_url = '{url}/v1'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\nrequest_max_retries = 0\nstream_max_retries = 0"
        );
        let config = format!(
            "model_provider = 'mock'\n[model_providers.mock]\n{provider}\n[analytics]\nenabled = false\n[features]\nplugins = false\n"
        );
        lab.write("../home/.codex/config.toml", config).write("../home/.profile", format!("PATH={}", lab.env["PATH"]));
        lab.with_env("MOCK_KEY", "dummy-codex-key")
            .with_env("ANTHROPIC_BASE_URL", &url)
            .with_env("ANTHROPIC_API_KEY", "dummy-claude-key")
            .with_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    }
}

pub fn require_only_loopback() {
    let routes = std::fs::read_to_string("/proc/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "run this in a network namespace with only loopback, as .ci/run does");
}

fn events(events: Vec<Value>) -> String {
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}

fn claude_events(reply: Reply, turn: usize) -> Vec<Value> {
    let tool = |name: &str, input: Value| {
        let block = json!({"type": "tool_use", "id": format!("toolu_{turn}"), "name": name, "input": {}});
        (block, json!({"type": "input_json_delta", "partial_json": input.to_string()}), "tool_use")
    };
    let (block, delta, stop) = match reply {
        Reply::Shell(command) => tool("Bash", json!({"command": command})),
        Reply::Tool(name, input) => tool(name, input),
        Reply::Verdict(verdict) if turn == 0 => tool("StructuredOutput", verdict),
        Reply::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Reply::Verdict(_) | Reply::Error(..) => return claude_events(Reply::Text("Done.".into()), turn),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 1});
    vec![
        json!({"type": "message_start", "message": {"id": format!("msg_{turn}"), "role": "assistant", "model": "claude-sonnet-4-5", "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ]
}

fn codex_events(reply: Reply, turn: usize) -> Vec<Value> {
    let message = |text: String| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
    let item = match reply {
        Reply::Shell(command) => {
            json!({"type": "function_call", "call_id": format!("call_{turn}"), "name": "exec_command", "arguments": json!({"cmd": command}).to_string()})
        }
        Reply::Tool(name, Value::String(input)) => {
            json!({"type": "custom_tool_call", "call_id": format!("call_{turn}"), "name": name, "input": input})
        }
        Reply::Tool(name, input) => {
            let (namespace, name) =
                name.split_once('.').map_or((None, name), |(namespace, name)| (Some(namespace), name));
            json!({"type": "function_call", "call_id": format!("call_{turn}"), "namespace": namespace, "name": name, "arguments": input.to_string()})
        }
        Reply::Text(text) => message(text),
        Reply::Verdict(value) | Reply::Error(_, value) => message(value.to_string()),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
    vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": format!("resp_{turn}"), "usage": usage}}),
    ]
}
