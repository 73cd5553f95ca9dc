//! Follows each tool call through its updates, to a line of progress and a step for the breaker.

use agent_client_protocol_schema::v1 as acp;
use serde_json::{Map, Value, json};

use super::dialect::Dialect;
use crate::agent::event::{Activity, Event};
use crate::agent::steps::{Call, Messages, PendingCalls};
use crate::breaker::Step;

pub(super) struct Calls {
    dialect: &'static Dialect,
    pending: PendingCalls<Pending>,
    messages: Messages,
    /// The latest step, if it was the same call as the one before.
    pub repeated: Option<Step>,
    last_call: Option<u64>,
}

struct Pending {
    call: acp::ToolCall,
    /// Its first title. Some agents start with the tool's name, and end with a word on the result.
    first_title: String,
    message: Option<String>,
    was_shown: bool,
}

impl Calls {
    pub fn new(dialect: &'static Dialect) -> Self {
        Self {
            dialect,
            pending: PendingCalls::default(),
            messages: Messages::default(),
            repeated: None,
            last_call: None,
        }
    }

    pub fn note_usage(&mut self) {
        self.messages.part();
    }

    pub fn update(&mut self, update: acp::ToolCallUpdate) -> Vec<Event> {
        let id = json!(update.tool_call_id);
        let known = self.pending.take(&id);
        // One that is only announced may not have its input yet.
        let is_announcement =
            known.is_none() && update.fields.status.is_none_or(|status| status == acp::ToolCallStatus::Pending);
        let mut pending = known.unwrap_or_else(|| self.begin(&update));
        pending.call.update(update.fields);
        let mut events = Vec::from_iter(if is_announcement { None } else { pending.show() });
        if !matches!(pending.call.status, acp::ToolCallStatus::Completed | acp::ToolCallStatus::Failed) {
            self.pending.add(&id, pending);
            return events;
        }
        if !self.dialect.usage_parts_messages {
            self.messages.part();
        }
        let step = pending.into_step(self.dialect);
        events.extend(step.error.clone().map(|error| Event::Activity(Activity::ToolFailed(error))));
        let call = Some(step.call());
        let is_repeated = call == self.last_call;
        self.last_call = call;
        self.repeated = is_repeated.then(|| Step { message: None, ..step.clone() });
        events.push(Event::Step(step));
        events
    }

    /// A request for permission describes the permission, so it adds nothing to a call that is known.
    pub fn ask_for(&mut self, update: acp::ToolCallUpdate) -> Option<Event> {
        let id = json!(update.tool_call_id);
        let mut pending = self.pending.take(&id).unwrap_or_else(|| {
            let mut pending = self.begin(&update);
            pending.call.update(update.fields);
            pending
        });
        let shown = pending.show();
        self.pending.add(&id, pending);
        shown
    }

    fn begin(&self, update: &acp::ToolCallUpdate) -> Pending {
        Pending {
            call: acp::ToolCall::new(update.tool_call_id.clone(), ""),
            first_title: update.fields.title.clone().unwrap_or_default(),
            message: self.messages.current(),
            was_shown: false,
        }
    }
}

impl Pending {
    fn show(&mut self) -> Option<Event> {
        if std::mem::replace(&mut self.was_shown, true) {
            return None;
        }
        Some(Event::Activity(Activity::Tool { name: self.tool(), input: self.arguments() }))
    }

    /// The breaker tells what a call does by its name, so each kind gets a name that it knows.
    fn tool(&self) -> String {
        let name = match self.call.kind {
            acp::ToolKind::Execute => "Bash",
            acp::ToolKind::Edit => "Edit",
            acp::ToolKind::Read => "Read",
            acp::ToolKind::Search => "Search",
            acp::ToolKind::Fetch => "Fetch",
            acp::ToolKind::Think => "Think",
            acp::ToolKind::Delete => "Delete",
            acp::ToolKind::Move => "Move",
            _ => self.call.name.as_deref().unwrap_or(&self.first_title),
        };
        name.to_owned()
    }

    /// Its raw input. An agent need not give that, and then all that is shown of the call stands for it.
    fn arguments(&self) -> Value {
        let call = &self.call;
        let raw = call.raw_input.as_ref().and_then(Value::as_object);
        let mut arguments = raw.cloned().unwrap_or_else(Map::new);
        if call.kind == acp::ToolKind::Execute {
            return match arguments.remove("command").or(arguments.remove("cmd")) {
                Some(command) => json!({"command": command}),
                None if arguments.is_empty() => json!({"command": call.title}),
                None => arguments.into(),
            };
        }
        if arguments.is_empty() {
            arguments.insert("description".into(), call.title.clone().into());
            arguments.insert("locations".into(), json!(call.locations));
            for content in &call.content {
                if let acp::ToolCallContent::Diff(diff) = content {
                    arguments.insert("path".into(), diff.path.to_string_lossy().into());
                    arguments.insert("old_text".into(), json!(diff.old_text));
                    arguments.insert("new_text".into(), json!(diff.new_text));
                }
            }
        }
        if let Some(location) = call.locations.first() {
            arguments.entry("path").or_insert_with(|| location.path.to_string_lossy().into());
        }
        arguments.into()
    }

    fn into_step(self, dialect: &Dialect) -> Step {
        let raw_output = self.call.raw_output.as_ref();
        let exit_code = dialect.exit_code.as_ref().and_then(|pointer| raw_output?.pointer(pointer)?.as_i64());
        let mut output = self.output(dialect);
        let mut failed = self.call.status == acp::ToolCallStatus::Failed;
        if let Some(code) = exit_code.filter(|code| *code != 0) {
            output = format!("Exit code {code}\n{output}");
            failed = true;
        }
        Call { tool: self.tool(), args: self.arguments(), message: self.message }.ended(output, failed)
    }

    fn output(&self, dialect: &Dialect) -> String {
        let mut texts = Vec::new();
        for content in &self.call.content {
            if let acp::ToolCallContent::Content(acp::Content { content: acp::ContentBlock::Text(text), .. }) = content
            {
                texts.push(text.text.as_str());
            }
        }
        if texts.is_empty() {
            return self.call.raw_output.as_ref().and_then(Step::words_of).unwrap_or_default();
        }
        let is_volatile = |line: &str| dialect.volatile_line.as_ref().is_some_and(|start| line.starts_with(start));
        texts.iter().flat_map(|text| text.lines()).filter(|line| !is_volatile(line)).collect::<Vec<_>>().join("\n")
    }
}
