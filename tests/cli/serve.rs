//! `serve`: the Loop Breaker API, over real sockets on loopback.

use std::io::{BufRead, BufReader};
use std::process::Child;

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::loopback;
use crate::run_lab::assert_holds;

/// Killed when dropped.
pub struct Served {
    child: Child,
    pub url: String,
    pub board_url: String,
}

impl Served {
    pub fn start(lab: &Lab, flags: &str) -> Self {
        let (mut child, mut line) = (lab.start(&format!("serve --port 0 --json {flags}")), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let said: Value = serde_json::from_str(&line).unwrap();
        let [url, board_url] =
            ["url", "board_url"].map(|key| said[key].as_str().unwrap_or_default().replace("0.0.0.0", "127.0.0.1"));
        Self { child, url, board_url }
    }

    /// The status, the body, and the head. `headers` are whole lines.
    pub fn post(&self, route: &str, headers: &str, body: &str) -> (u16, Value, String) {
        let answer = loopback::call(&self.url, "POST", &format!("/api/{route}"), headers, body);
        (answer.status, serde_json::from_str(&answer.body).unwrap(), answer.head.to_lowercase())
    }

    #[track_caller]
    fn outcome(&self, job: &str, headers: &str, body: Value) -> Value {
        let (status, answer, _) = self.post(&format!("run/{job}"), headers, &body.to_string());
        assert_eq!((status, &answer["job"]), (200, &json!(job)), "{answer}");
        answer["outcome"].clone()
    }

    /// The verdict and `halt` of a step that always fails in the same way.
    fn fail(&self, headers: &str) -> String {
        let step = json!({"run_id": "r", "tool": "deploy", "args": {"password": "swordfish-in-args"}, "error": "denied for swordfish-in-error"});
        let outcome = self.outcome("check_step", headers, step);
        format!("{} {}", outcome["verdict"].as_str().unwrap(), outcome["halt"])
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn a_halt_survives_a_kill_lasts_until_reset_and_stores_no_argument() {
    let lab = Lab::new();
    let server = Served::start(&lab, "");
    assert_eq!([(); 4].map(|()| server.fail("")), ["ok false", "ok false", "loop_detected true", "halted true"]);
    drop(server);
    assert_eq!(lab.sh("grep -rl swordfish .git ../home").stdout, "");

    let server = Served::start(&lab, "");
    assert_eq!(server.outcome("check_step", "", json!({"run_id": "r", "tool": "other"}))["verdict"], "halted");
    let status = server.outcome("loop_status", "", json!({"run_id": "r"}));
    assert_eq!(
        (&status["halted"], &status["loops"][0]["reason"]),
        (&json!(true), &json!("deploy failed the same way 3 times"))
    );
    let report = server.outcome("weekly_report", "", json!({}));
    assert_eq!(
        report["report"],
        "In the last 7 days: 1 run, 1 loop caught, 4 wasted steps. Worst offenders: deploy (4 wasted steps)."
    );
    lab.run("CLAUDECODE=1 breaker reset r").exits(3);
    lab.run("breaker reset r").ok();
    assert_eq!(server.fail(""), "ok false");
}

#[test]
fn the_answer_has_the_normalised_request_and_the_caller_s_counts() {
    let lab = Lab::bare();
    let step = r#"{"run_id": "r", "tool": "t", "args": {"z": "at 10:11:12", "a": 1, "request_id": "x"}, "error": "", "max_repeats": 3}"#;
    let server = Served::start(&lab, "");
    let answers = [(); 3].map(|()| server.post("run/check_step", "", step).1);
    assert_eq!(
        answers[2]["understood"],
        json!({"run_id": "r", "tool": "t", "args": {"a": 1, "z": "at _"}, "error": null, "max_failures": 3, "max_repeats": 3})
    );
    assert_eq!(answers[2]["usage"], json!({"steps": 3, "runs": 1, "loops": 1}));
    assert_holds(&answers[2]["outcome"]["reason"], "was called 3 times in a row");
}

#[test]
fn watch_only_never_halts() {
    let lab = Lab::new();
    let server = Served::start(&lab, "--watch-only");
    assert_eq!(
        [(); 4].map(|()| server.fail("")),
        ["ok false", "ok false", "loop_detected false", "loop_detected false"]
    );
    let status = server.outcome("loop_status", "", json!({"run_id": "r"}));
    assert_eq!(
        (&status["halted"], &status["would_halt"], status["loops"].as_array().unwrap().len()),
        (&json!(false), &json!(true), 1)
    );
}

#[test]
fn a_key_is_stored_hashed_and_sees_only_its_own_runs() {
    let lab = Lab::new();
    let server = Served::start(&lab, "");
    let keys = [(); 2].map(|()| server.post("key", "", "").1["api_key"].as_str().unwrap().to_owned());
    let [mine, theirs] = keys.clone().map(|key| format!("Authorization: Bearer {key}\r\n"));
    assert_eq!([(); 3].map(|()| server.fail(&mine))[2], "loop_detected true");
    for other in [theirs.as_str(), ""] {
        assert_eq!(server.outcome("loop_status", other, json!({"run_id": "r"}))["steps"], 0);
        assert_eq!(
            (&server.outcome("weekly_report", other, json!({}))["loops_caught"], server.fail(other)),
            (&json!(0), "ok false".into())
        );
    }
    let (status, answer, _) = server.post("run/weekly_report", "Authorization: Bearer wrong\r\n", "{}");
    assert_eq!((status, &answer["error"]["code"]), (401, &json!("bad_agent_key")));
    assert_eq!(lab.sh(&format!("grep -rl {} .git", keys[0])).stdout, "");
}

#[test]
fn bad_requests_are_refused_by_name() {
    let lab = Lab::new();
    let server = Served::start(&lab, "");
    let step = |more: &str| format!(r#"{{"run_id": "r", "tool": "t", {more}}}"#);
    for (headers, body, status, named) in [
        ("", r#"{"tool": "t"}"#.to_owned(), 400, "`run_id`"),
        ("", r#"{"run_id": "r", "tool": 1}"#.to_owned(), 400, "`tool`"),
        ("", step(r#""args": [1]"#), 400, "`args`"),
        ("", step(r#""max_failures": 21"#), 400, "`max_failures`"),
        ("", step(r#""max_repeats": 2"#), 400, "`max_repeats`"),
        ("", "[".repeat(100_000), 400, "not JSON"),
        ("", step(&format!(r#""error": "{}""#, "x".repeat(1 << 20))), 413, "1 MiB"),
        ("Host: evil.example\r\n", step(r#""error": """#), 403, "Host"),
        ("Host: 127.0.0.1.evil.example\r\n", step(r#""error": """#), 403, "Host"),
        ("Origin: http://localhost:1\r\n", step(r#""error": """#), 403, "another site"),
    ] {
        let answer = server.post("run/check_step", headers, &body);
        assert_eq!(answer.0, status, "{}", answer.1);
        assert_holds(&answer.1["error"]["message"], named);
    }
    assert_eq!(
        server.outcome("loop_status", &format!("Origin: {}\r\n", server.url), json!({"run_id": "r"}))["steps"],
        0
    );
}

#[test]
fn past_the_rate_limit_a_caller_is_told_when_to_come_back() {
    let lab = Lab::new();
    let server = Served::start(&lab, "--rate-limit 1");
    let limited = (0..200).map(|_| server.post("run/weekly_report", "", "{}")).find(|answer| answer.0 == 429);
    assert_holds(limited.unwrap().2, "retry-after: 1");
}

#[test]
fn thirty_two_clients_and_a_second_server_lose_no_step() {
    let lab = Lab::new();
    let servers = [Served::start(&lab, ""), Served::start(&lab, "")];
    std::thread::scope(|scope| {
        for client in 0..32 {
            let server = &servers[client % 2];
            scope.spawn(move || {
                (0..20).for_each(|page| {
                    _ = server.outcome(
                        "check_step",
                        "",
                        json!({"run_id": "r", "tool": "t", "args": {"client": client, "page": page}}),
                    )
                })
            });
        }
    });
    let status = lab.json("breaker status r");
    assert_eq!(
        (&status["steps"], &status["halted"], status["last_steps"].as_array().unwrap().len()),
        (&json!(640), &json!(false), 10)
    );
}
