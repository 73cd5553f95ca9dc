//! The client's half of the exchange, against scripted messages.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::agent::{Assignment, BuiltIn, Event, Fault, Figure, Task, Usage};
use crate::breaker::Step;
use crate::config::policy::AgentGrants;

fn dialect(agent: &str) -> &'static Dialect {
    BuiltIn::named(agent).map_or(Dialect::standard(), |agent| agent.facts().acp.as_ref().unwrap())
}

fn sent(client: &mut Client) -> Vec<Value> {
    let output = String::from_utf8(client.take_output()).unwrap();
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn greeted(agent: &str, task: Task, model: Option<&str>) -> Client {
    let assignment = Assignment {
        task,
        model,
        tools: None,
        usd_left: 1.0,
        mail: "/mail".as_ref(),
        is_confined: false,
        grants: &AgentGrants::default(),
        resume: None,
    };
    let mut client = Client::new(dialect(agent), "/files".into(), "Do it.".into(), Some(&assignment));
    client.receive(json!({"id": 1, "result": {"protocolVersion": 1}}));
    client
}

/// One whose first turn is request 3.
fn prompted(agent: &str, task: Task) -> Client {
    let mut client = greeted(agent, task, None);
    client.receive(json!({"id": 2, "result": {"sessionId": "s"}}));
    assert_eq!(sent(&mut client)[2]["params"]["prompt"][0]["text"], "Do it.");
    client
}

fn update(update: Value) -> Value {
    json!({"method": "session/update", "params": {"sessionId": "s", "update": update}})
}

fn says(text: &str) -> Value {
    update(json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}))
}

fn ends(request: i64, tokens: u64) -> Value {
    let usage = json!({"totalTokens": tokens, "inputTokens": tokens, "outputTokens": 0, "cachedReadTokens": 10});
    json!({"id": request, "result": {"stopReason": "end_turn", "usage": usage}})
}

fn asks(kind: &str) -> Value {
    let options =
        ["allow_always", "allow_once", "reject_once"].map(|id| json!({"optionId": id, "name": id, "kind": id}));
    let params = json!({"sessionId": "s", "toolCall": {"toolCallId": "t", "kind": kind}, "options": options});
    json!({"id": "p", "method": "session/request_permission", "params": params})
}

fn steps(client: &mut Client, updates: impl IntoIterator<Item = Value>) -> Vec<Step> {
    let events = updates.into_iter().flat_map(|each| client.receive(update(each)));
    events.filter_map(|event| if let Event::Step(step) = event { Some(step) } else { None }).collect()
}

#[test]
fn it_offers_no_files_and_no_terminal_and_serves_none() {
    let mut client = greeted("any", Task::Build, None);
    let offered = &sent(&mut client)[0]["params"]["clientCapabilities"];
    assert_eq!(offered["fs"], json!({"readTextFile": false, "writeTextFile": false}));
    assert_eq!(offered["terminal"], false);
    for method in ["fs/read_text_file", "fs/write_text_file", "terminal/create", "elicitation/create", "_own"] {
        client.receive(json!({"id": 7, "method": method, "params": {"sessionId": "s", "path": "/etc/hosts"}}));
        assert_eq!(sent(&mut client)[0]["error"]["code"], -32601, "{method}");
    }
}

#[test]
fn a_reviewer_with_no_sandbox_may_only_read_and_a_cancelled_turn_may_do_nothing() {
    for (task, kind, chosen) in [
        (Task::Build, "execute", "allow_once"),
        (Task::review(), "read", "allow_once"),
        (Task::review(), "edit", "reject_once"),
    ] {
        let mut client = prompted("any", task);
        client.receive(asks(kind));
        assert_eq!(sent(&mut client)[0]["result"]["outcome"]["optionId"], chosen);
        assert!(client.cancel());
        client.receive(asks(kind));
        let [cancel, answer] = &sent(&mut client)[..] else { panic!("two messages are sent") };
        assert_eq!(cancel["method"], "session/cancel");
        assert_eq!(answer["result"]["outcome"]["outcome"], "cancelled");
    }
}

#[test]
fn a_model_that_cannot_be_chosen_is_never_passed_over() {
    let events = greeted("any", Task::Build, Some("big")).receive(json!({"id": 2, "result": {"sessionId": "s"}}));
    assert!(matches!(&events[..], [Event::Failed(Fault::Missing(why))] if why.contains("`big`")), "{events:?}");
}

#[test]
fn how_full_the_context_is_never_counts_as_spent() {
    let mut client = prompted("any", Task::Build);
    let mut usage =
        |cost| client.receive(update(json!({"sessionUpdate": "usage_update", "used": 9, "size": 99, "cost": cost})));
    assert_eq!(usage(Value::Null), []);
    assert_eq!(usage(json!({"amount": 2.0, "currency": "EUR"})), []);
    assert_eq!(
        usage(json!({"amount": 2.0, "currency": "USD"})),
        [Event::Total(Usage { tokens: None, usd: Some(2.0) })]
    );
    assert_eq!(client.receive(ends(3, 110)), [Event::Unreported(Figure::Tokens), Event::Finished]);
}

#[test]
fn tokens_are_added_up_only_for_an_agent_that_counts_each_turn_anew() {
    for (agent, total) in [("gemini", 400), ("copilot", 300)] {
        let mut client = prompted(agent, Task::Build);
        client.receive(ends(3, 110));
        client.prompt("More.".into());
        assert_eq!(client.receive(ends(4, 310))[0], Event::Total(Usage { tokens: Some(total), usd: None }));
    }
}

#[test]
fn only_an_agent_known_to_send_its_failures_as_messages_is_failed_by_one() {
    for (agent, is_failed) in [("copilot", true), ("gemini", false)] {
        let mut client = prompted(agent, Task::Build);
        client.receive(says("Error: Authentication failed (HTTP 401)"));
        let last = client.receive(ends(3, 110)).pop().unwrap();
        assert_eq!(matches!(last, Event::Failed(Fault::Account(_))), is_failed, "{agent}: {last:?}");
    }
}

#[test]
fn the_answer_is_the_last_message_however_it_was_cut() {
    let mut client = prompted("any", Task::review());
    client.receive(says("Let me look."));
    client.receive(update(json!({"sessionUpdate": "tool_call", "toolCallId": "t", "title": "ls"})));
    client.receive(says("It is "));
    client.receive(says("fine."));
    assert!(client.receive(ends(3, 110)).contains(&Event::Answer("It is fine.".into())));
}

#[test]
fn edits_that_come_with_no_input_differ_by_their_text() {
    let edit = |text: &str| {
        let diff = json!({"type": "diff", "path": "/files/a", "oldText": "", "newText": text});
        json!({"sessionUpdate": "tool_call", "toolCallId": text, "title": "Writing", "kind": "edit", "status": "completed", "content": [diff]})
    };
    let steps = steps(&mut prompted("gemini", Task::Build), [edit("one"), edit("two")]);
    assert_eq!((&steps[0].tool[..], &steps[0].args["path"]), ("Edit", &json!("/files/a")));
    assert_ne!(steps[0].call(), steps[1].call());
}

#[test]
fn calls_with_no_result_between_them_are_of_one_message() {
    let start = |id: u8| json!({"sessionUpdate": "tool_call", "toolCallId": id.to_string(), "title": "bash", "kind": "execute"});
    let end = |id: u8| {
        let output = json!({"metadata": {"exit": 2}});
        json!({"sessionUpdate": "tool_call_update", "toolCallId": id.to_string(), "status": "completed", "rawOutput": output})
    };
    let steps = steps(&mut prompted("opencode", Task::Build), [start(1), start(2), end(1), end(2), start(3), end(3)]);
    assert!(steps.iter().all(|step| step.error.as_ref().is_some_and(|error| error.starts_with("Exit code 2"))));
    assert_eq!(steps[0].message, steps[1].message);
    assert_ne!(steps[1].message, steps[2].message);
}

fn any_message() -> impl Strategy<Value = Value> {
    let results =
        [json!({"protocolVersion": 1}), json!({"sessionId": "s"}), json!({"stopReason": "end_turn"}), json!(3)];
    let errors = [json!({"code": -32000, "message": "no"}), json!("no")];
    prop_oneof![
        (0..5, prop::sample::select(results.to_vec())).prop_map(|(id, result)| json!({"id": id, "result": result})),
        (0..5, prop::sample::select(errors.to_vec())).prop_map(|(id, error)| json!({"id": id, "error": error})),
        prop::sample::select(vec![
            asks("edit"),
            says("hi"),
            update(json!([])),
            json!({"id": {}, "method": 4}),
            json!({})
        ]),
    ]
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn in_any_order_of_messages_it_prompts_and_ends_at_most_once(messages in prop::collection::vec(any_message(), 0..40)) {
        let mut client = greeted("any", Task::Build, None);
        let events: Vec<Event> = messages.into_iter().flat_map(|message| client.receive(message)).collect();
        let prompts = sent(&mut client).iter().filter(|message| message["method"] == "session/prompt").count();
        prop_assert!(prompts <= 1);
        prop_assert!(events.iter().filter(|event| matches!(event, Event::Finished | Event::Failed(_))).count() <= 1);
        prop_assert!(prompts == 1 || !events.contains(&Event::Finished));
    }
}
