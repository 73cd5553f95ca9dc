//! The client's half of the exchange: it opens a session, sends prompts, and answers the agent's requests.
//!
//! It offers no file system and no terminal. The agent does all of that itself, inside the sandbox.

use std::path::PathBuf;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{self as acp, AGENT_METHOD_NAMES, CLIENT_METHOD_NAMES};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::dialect::Dialect;
use super::turn::Turns;
use crate::agent::assignment::Assignment;
use crate::agent::event::Event;
use crate::agent::fault::Fault;
use crate::host::env;

/// The request whose answer the client waits for. It has one at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Awaited {
    Greeting,
    Session,
    Login,
    Model,
    Turn,
    CancelledTurn,
    Nothing,
}

pub struct Client {
    directory: PathBuf,
    /// The prompt, until it is sent.
    first_prompt: Option<String>,
    /// The model, if the command line has not chosen it.
    model: Option<String>,
    /// The way of logging in to try if it asks for one.
    login_method: Option<String>,
    /// Nothing but these answers keeps it from writing, as for a reviewer with no sandbox.
    may_only_read: bool,
    session: acp::SessionId,
    awaited: Awaited,
    last_request: i64,
    turns: Turns,
    output: Vec<u8>,
}

impl Client {
    pub fn new(
        dialect: &'static Dialect,
        directory: PathBuf,
        prompt: String,
        assignment: Option<&Assignment<'_>>,
    ) -> Self {
        let model = assignment.and_then(|assignment| assignment.model).filter(|_| dialect.model_flag.is_none());
        let asked_for = dialect.login_methods.iter().find(|(name, _)| env::var(name).is_some_and(|on| env::is_on(&on)));
        let mut client = Self {
            directory,
            first_prompt: Some(prompt),
            model: model.map(str::to_owned),
            login_method: asked_for.map(|(_, method)| method.clone()),
            may_only_read: assignment.is_some_and(|given| given.task.only_reads() && !given.is_confined),
            session: acp::SessionId::new(""),
            awaited: Awaited::Nothing,
            last_request: 0,
            turns: Turns::new(dialect),
            output: Vec::new(),
        };
        let own_name = acp::Implementation::new("loop-factory", env!("CARGO_PKG_VERSION"));
        let greeting = acp::InitializeRequest::new(ProtocolVersion::V1).client_info(own_name);
        client.request(Awaited::Greeting, AGENT_METHOD_NAMES.initialize, greeting);
        client
    }

    /// The lines that are to be sent to the agent.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    pub fn was_greeted(&self) -> bool {
        self.awaited != Awaited::Greeting
    }

    pub fn was_prompted(&self) -> bool {
        self.first_prompt.is_none()
    }

    /// Begins a turn. The last one must have ended.
    pub fn prompt(&mut self, text: String) {
        let request = acp::PromptRequest::new(self.session.clone(), vec![text.into()]);
        self.request(Awaited::Turn, AGENT_METHOD_NAMES.session_prompt, request);
    }

    /// Asks it to end its turn, and says whether it has one.
    pub fn cancel(&mut self) -> bool {
        if self.awaited == Awaited::Turn {
            self.awaited = Awaited::CancelledTurn;
            let params = Some(acp::CancelNotification::new(self.session.clone()));
            self.send(acp::Notification { method: AGENT_METHOD_NAMES.session_cancel.into(), params });
        }
        self.awaited == Awaited::CancelledTurn
    }

    /// Takes in one of the agent's messages, which is a JSON object. One that cannot be read costs only itself.
    pub fn receive(&mut self, mut message: Value) -> Vec<Event> {
        let id = message.get_mut("id").and_then(|id| read::<acp::RequestId>(id.take()));
        let params = message["params"].take();
        match (message["method"].as_str(), id) {
            (Some(method), Some(id)) => self.answer(method, id, params),
            (Some(method), None) if method == CLIENT_METHOD_NAMES.session_update => {
                read::<acp::SessionNotification>(params).map_or_else(Vec::new, |note| self.turns.update(note.update))
            }
            (None, Some(id)) if id == acp::RequestId::Number(self.last_request) => {
                let answer = match message["error"].take() {
                    Value::Null => Ok(message["result"].take()),
                    error => Err(read(error.clone()).unwrap_or_else(|| acp::Error::internal_error().data(error))),
                };
                self.go_on(answer)
            }
            _ => Vec::new(),
        }
    }

    /// Takes the next step, now that the last request has its answer.
    fn go_on(&mut self, answer: Result<Value, acp::Error>) -> Vec<Event> {
        let failure = match (std::mem::replace(&mut self.awaited, Awaited::Nothing), answer) {
            (Awaited::Nothing, _) => None,
            (turn @ (Awaited::Turn | Awaited::CancelledTurn), answer) => {
                let answer = answer.map(read).map_err(|error| fault_of(&error));
                return self.turns.end(answer, turn == Awaited::CancelledTurn);
            }
            (Awaited::Greeting, Ok(result)) => self.greeted(read(result)),
            (Awaited::Login, Ok(_)) => {
                self.open_session();
                None
            }
            (Awaited::Session, Ok(result)) => self.session_opened(read(result)),
            (Awaited::Model, Ok(_)) => {
                self.send_first_prompt();
                None
            }
            (Awaited::Session, Err(error)) if error.code == acp::ErrorCode::AuthRequired && self.log_in() => None,
            (_, Err(error)) => Some(match fault_of(&error) {
                Fault::Other(message) => Fault::Missing(message),
                fault => fault,
            }),
        };
        failure.map(Event::Failed).into_iter().collect()
    }

    fn greeted(&mut self, answer: Option<acp::InitializeResponse>) -> Option<Fault> {
        if answer.is_none_or(|answer| answer.protocol_version != ProtocolVersion::V1) {
            return Some(Fault::Missing("it does not speak version 1 of the Agent Client Protocol".into()));
        }
        self.open_session();
        None
    }

    fn open_session(&mut self) {
        let request = acp::NewSessionRequest::new(self.directory.clone());
        self.request(Awaited::Session, AGENT_METHOD_NAMES.session_new, request);
    }

    /// Says whether there was a way to try. Any other could open a browser, and wait for a person.
    fn log_in(&mut self) -> bool {
        let Some(method) = self.login_method.take() else { return false };
        self.request(Awaited::Login, AGENT_METHOD_NAMES.authenticate, acp::AuthenticateRequest::new(method));
        true
    }

    fn session_opened(&mut self, answer: Option<acp::NewSessionResponse>) -> Option<Fault> {
        let Some(answer) = answer else { return Some(Fault::Missing("it opened no session".into())) };
        self.session = answer.session_id;
        let Some(model) = self.model.take() else {
            self.send_first_prompt();
            return None;
        };
        let mut options = answer.config_options.into_iter().flatten();
        let Some(option) = options.find(|option| option.category == Some(acp::SessionConfigOptionCategory::Model))
        else {
            return Some(Fault::Missing(format!("it offers no choice of model, so it cannot be given `{model}`")));
        };
        let value = acp::SessionConfigValueId::new(model);
        let request = acp::SetSessionConfigOptionRequest::new(self.session.clone(), option.id, value);
        self.request(Awaited::Model, AGENT_METHOD_NAMES.session_set_config_option, request);
        None
    }

    fn send_first_prompt(&mut self) {
        if let Some(prompt) = self.first_prompt.take() {
            self.prompt(prompt);
        }
    }

    /// Answers a request of the agent's. Whatever it asks but leave to use a tool, there is no such method.
    fn answer(&mut self, method: &str, id: acp::RequestId, params: Value) -> Vec<Event> {
        if method != CLIENT_METHOD_NAMES.session_request_permission {
            self.send(acp::Response::<(), _>::Error { id, error: acp::Error::method_not_found() });
            return Vec::new();
        }
        let Some(request) = read::<acp::RequestPermissionRequest>(params) else {
            self.send(acp::Response::<(), _>::Error { id, error: acp::Error::invalid_params() });
            return Vec::new();
        };
        let result = acp::RequestPermissionResponse::new(self.decide(&request));
        self.send(acp::Response::<_, acp::Error>::Result { id, result });
        self.turns.ask_for(request.tool_call)
    }

    /// Nobody is there to ask, and the sandbox is what limits it.
    fn decide(&self, request: &acp::RequestPermissionRequest) -> acp::RequestPermissionOutcome {
        use acp::PermissionOptionKind::{AllowAlways, AllowOnce, RejectAlways, RejectOnce};
        use acp::ToolKind::{Read, Search, Think};
        let is_allowed = !self.may_only_read || matches!(request.tool_call.fields.kind, Some(Read | Search | Think));
        let wanted = if is_allowed { [AllowOnce, AllowAlways] } else { [RejectOnce, RejectAlways] };
        let chosen = wanted.iter().find_map(|kind| request.options.iter().find(|option| option.kind == *kind));
        match chosen {
            Some(option) if self.awaited != Awaited::CancelledTurn => {
                acp::RequestPermissionOutcome::Selected(acp::SelectedPermissionOutcome::new(option.option_id.clone()))
            }
            _ => acp::RequestPermissionOutcome::Cancelled,
        }
    }

    fn request(&mut self, awaited: Awaited, method: &str, params: impl Serialize) {
        self.awaited = awaited;
        self.last_request += 1;
        let id = acp::RequestId::Number(self.last_request);
        self.send(acp::Request { id, method: method.into(), params: Some(params) });
    }

    /// Only a folder whose name is not text cannot be written, and the agent is then ended for its silence.
    fn send(&mut self, message: impl Serialize) {
        if let Ok(line) = serde_json::to_vec(&acp::JsonRpcMessage::wrap(message)) {
            self.output.extend(line);
            self.output.push(b'\n');
        }
    }
}

fn read<T: DeserializeOwned>(value: Value) -> Option<T> {
    serde_json::from_value(value).ok()
}

/// Some agents give the HTTP status of their model's answer as the code.
fn fault_of(error: &acp::Error) -> Fault {
    let mut message = error.message.clone();
    if let Some(data) = &error.data {
        message += &format!(" {data}");
    }
    let status = match error.code {
        acp::ErrorCode::AuthRequired => Some(401),
        code => u64::try_from(i32::from(code)).ok(),
    };
    Fault::from_message(&message, status)
}
