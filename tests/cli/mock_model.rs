//! A scripted model on loopback, speaking just enough of three APIs for the real agent CLIs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::loopback::{self, Request, Response};

pub enum Reply {
    Shell(String),
    /// Any other tool, by its name and input. For Codex, a string is a patch.
    Tool(&'static str, Value),
    /// Several calls in one message, for Claude's API.
    Tools(Vec<(&'static str, Value)>),
    Text(String),
    /// Claude's structured-output tool, or any other agent's last message.
    Verdict(Value),
    Error(u16, Value),
}

pub struct MockModel {
    pub url: String,
    pub requests: Arc<Mutex<Vec<Value>>>,
    /// The path of each request, and the headers that hold its login.
    pub logins: Arc<Mutex<Vec<String>>>,
}

impl MockModel {
    /// The script gets the request, and how many tool results it holds.
    pub fn start(script: impl Fn(&str, usize) -> Reply + Send + 'static) -> Self {
        require_only_loopback();
        let requests: Arc<Mutex<Vec<Value>>> = Arc::default();
        let logins: Arc<Mutex<Vec<String>>> = Arc::default();
        let seen = Arc::clone(&requests);
        let seen_logins = Arc::clone(&logins);
        let port = loopback::serve(move |Request { path, body, headers, .. }| {
            let keys = ["authorization", "x-api-key", "api-key", "x-goog-api-key", "x-gateway"];
            let login: Vec<&str> = keys.iter().filter_map(|key| headers.get(*key)).map(String::as_str).collect();
            seen_logins.lock().unwrap().push(format!("{path} {}", login.join(" ")));
            if path.ends_with("/token") {
                return Response::json(200, json!({"access_token": "dummy-exchanged-token", "expires_in": 3600}));
            }
            let is_for_a_model = !path.contains("count_tokens") && !path.contains("with-response-stream");
            let Some(request) = serde_json::from_str::<Value>(&body).ok().filter(|_| is_for_a_model) else {
                return Response::json(404, json!({}));
            };
            let marks = ["\"tool_result\"", "_call_output\"", "\"functionResponse\""];
            let results = marks.iter().map(|mark| body.matches(mark).count()).sum();
            // Such as for a conversation's title.
            let is_aside = !path.contains("/responses") && request["tools"][0].is_null();
            let is_streamed = request["stream"] == true || path.contains("tream");
            let reply = if is_aside {
                Reply::Text("A title".into())
            } else {
                seen.lock().unwrap().push(request);
                script(&body, results)
            };
            let stream = |text| Response::new(200, text).header("content-type", "text/event-stream");
            match reply {
                Reply::Error(status, error) => Response::json(status, error),
                reply if path.contains("/responses") => stream(events(codex_events(reply, results))),
                reply if path.contains("enerateContent") => stream(format!("data: {}\n\n", gemini_answer(reply))),
                reply if is_streamed => stream(events(claude_events(claude_message(reply, results, &body)))),
                reply => Response::json(200, claude_message(reply, results, &body)),
            }
        });
        Self { url: format!("http://127.0.0.1:{port}"), requests, logins }
    }

    /// Everything that the agents have sent.
    pub fn heard(&self) -> String {
        json!(*self.requests.lock().unwrap()).to_string()
    }

    /// Puts the agents that speak the Agent Client Protocol on the lab's PATH too.
    pub fn serve_all(&self, lab: Lab) -> Lab {
        let modules = format!("{}/node_modules", scratch_install());
        let programs =
            format!("{modules}/.bin/gemini {modules}/.bin/copilot {modules}/opencode-linux-*64/bin/opencode");
        lab.sh(&format!("ln -s {programs} ../bin")).ok();
        let provider = json!({"anthropic": {"options": {"baseURL": format!("{}/v1", self.url)}}});
        let config = json!({"model": "anthropic/claude-sonnet-4-5", "provider": provider});
        lab.write("../home/.config/opencode/opencode.json", config.to_string());
        lab.write(
            "../home/.gemini/settings.json",
            r#"{"model": {"name": "gemini-2.5-pro"}, "security": {"auth": {"selectedType": "gemini-api-key"}}}"#,
        );
        self.serve(lab)
            .with_env("OPENCODE_DISABLE_MODELS_FETCH", "1")
            .with_env("GOOGLE_GEMINI_BASE_URL", &self.url)
            .with_env("GEMINI_API_KEY", "dummy-gemini-key")
            .with_env("COPILOT_OFFLINE", "true")
            .with_env("COPILOT_PROVIDER_TYPE", "anthropic")
            .with_env("COPILOT_PROVIDER_BASE_URL", &self.url)
            .with_env("COPILOT_PROVIDER_API_KEY", "dummy-copilot-key")
            .with_env("COPILOT_MODEL", "claude-sonnet-4-5")
    }

    /// Puts `claude` and `codex` on the lab's PATH, from the scratch install in `LOOP_FACTORY_AGENTS`, pointed at this mock.
    pub fn serve(&self, lab: Lab) -> Lab {
        let install = scratch_install();
        lab.tools("node bash").sh(&format!("ln -s {install}/node_modules/@anthropic-ai/claude-code-linux-*64/claude {install}/node_modules/.bin/codex ../bin")).ok();
        let url = &self.url;
        let provider = format!(
            "name = 'mock'\nbase_url = '{url}/v1'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\nrequest_max_retries = 0\nstream_max_retries = 0"
        );
        let config = format!(
            "model_provider = 'mock'\n[model_providers.mock]\n{provider}\n[analytics]\nenabled = false\n[features]\nplugins = false\n"
        );
        lab.write("../home/.codex/config.toml", config).write("../home/.profile", format!("PATH={}", lab.env["PATH"]));
        lab.with_env("MOCK_KEY", "dummy-codex-key")
            .with_env("ANTHROPIC_BASE_URL", url)
            .with_env("ANTHROPIC_API_KEY", "dummy-claude-key")
            .with_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    }
}

pub fn scratch_install() -> String {
    std::env::var("LOOP_FACTORY_AGENTS").expect("LOOP_FACTORY_AGENTS names the npm install that .ci/run makes")
}

pub fn require_only_loopback() {
    let routes = std::fs::read_to_string("/proc/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "run this in a network namespace with only loopback, as .ci/run does");
}

fn events(events: Vec<Value>) -> String {
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}

/// Other agents speak this API too, and `request` shows what they call their tools.
fn claude_message(reply: Reply, turn: usize, request: &str) -> Value {
    let has_tool = |name: &str| request.contains(&format!("\"name\":\"{name}\""));
    static MESSAGES: AtomicUsize = AtomicUsize::new(0);
    let id = MESSAGES.fetch_add(1, Ordering::Relaxed);
    let call = |(place, (name, input))| json!({"type": "tool_use", "id": format!("toolu_{id}_{place}"), "name": name, "input": input});
    let calls = |calls: Vec<(&'static str, Value)>| (calls.into_iter().enumerate().map(call).collect(), "tool_use");
    let text = |text: String| (vec![json!({"type": "text", "text": text})], "end_turn");
    let (content, stop): (Vec<Value>, _) = match reply {
        Reply::Shell(command) if has_tool("bash") => {
            calls(vec![("bash", json!({"command": command, "description": "d"}))])
        }
        Reply::Shell(command) => calls(vec![("Bash", json!({"command": command}))]),
        Reply::Tool(name, input) => calls(vec![(name, input)]),
        Reply::Tools(all) => calls(all),
        Reply::Verdict(verdict) if !has_tool("StructuredOutput") => text(verdict.to_string()),
        Reply::Verdict(verdict) if turn == 0 => calls(vec![("StructuredOutput", verdict)]),
        Reply::Text(words) => text(words),
        Reply::Verdict(_) | Reply::Error(..) => text("Done.".into()),
    };
    json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "claude-sonnet-4-5",
        "content": content, "stop_reason": stop, "usage": {"input_tokens": 100, "output_tokens": 10},
    })
}

fn claude_events(mut message: Value) -> Vec<Value> {
    let content = std::mem::replace(&mut message["content"], json!([]));
    let stop = message["stop_reason"].take();
    message["usage"]["output_tokens"] = json!(1);
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, mut block) in content.as_array().unwrap().iter().cloned().enumerate() {
        let delta = if block["type"] == "text" {
            json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
        } else {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({"type": "input_json_delta", "partial_json": input.to_string()})
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn gemini_answer(reply: Reply) -> Value {
    let part = match reply {
        Reply::Shell(command) => json!({"functionCall": {"name": "run_shell_command", "args": {"command": command}}}),
        Reply::Tool(name, input) => json!({"functionCall": {"name": name, "args": input}}),
        Reply::Tools(_) => panic!("several calls are scripted only for Claude's API"),
        Reply::Text(text) => json!({"text": text}),
        Reply::Verdict(value) | Reply::Error(_, value) => json!({"text": value.to_string()}),
    };
    json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    })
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
        Reply::Tools(_) => panic!("several calls are scripted only for Claude's API"),
        Reply::Text(text) => message(text),
        Reply::Verdict(value) | Reply::Error(_, value) => message(value.to_string()),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
    vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": format!("resp_{turn}"), "usage": usage}}),
    ]
}
