//! The exact bytes of each record, with every key. Other versions read them, so they never change.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::ids::BlobId;
use crate::base::paths::RepoPath;
use crate::config::project::Project;
use crate::engine::Actor;
use crate::host::git::Change;
use crate::spec::SpecId;
use crate::store::record::acceptance::AcceptedChange;
use crate::store::record::{Acceptance, Event, Manifest, Publication, Rejection, RunRecord, to_json};

#[track_caller]
fn assert_written_back<T: Serialize + DeserializeOwned>(stored: &str) -> T {
    let record: T = serde_json::from_str(stored).unwrap();
    assert_eq!(to_json(&record).unwrap(), stored);
    record
}

#[test]
fn an_event_is_written_back_as_it_was_stored() {
    let bare = r#"{"version":1,"id":"e1","parent":null,"at":"","type":"loop.started","actor":"system","signal":"go"}"#;
    for stored in [EVENT, bare] {
        let event: Event = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&event).unwrap(), stored);
    }
}

#[test]
fn a_manifest_with_a_run_is_written_back_as_it_was_stored() {
    assert_written_back::<Manifest>(MANIFEST);
}

#[test]
fn a_run_is_signed_over_what_an_acceptance_relies_on() {
    let signed = |run: &RunRecord| String::from_utf8(run.signed_bytes("login", "v1:1d")).unwrap();
    let manifest: Manifest = serde_json::from_str(MANIFEST).unwrap();
    assert_eq!(
        signed(&manifest.run.unwrap()),
        r#"["run","login","v1:1d","proven","b0","c1","base-red",[{"kind":"test-changed","message":"a test changed"}],true]"#
    );
    assert_eq!(signed(&RunRecord::default()), r#"["run","login","v1:1d",null,"","",null,[],false]"#);
}

#[test]
fn an_acceptance_is_written_back_as_it_was_stored() {
    assert_written_back::<Acceptance>(ACCEPTANCE);
}

#[test]
fn an_accepted_change_is_stored_as_its_path_and_two_blobs() {
    let change = Change::file(RepoPath::new("a.rs"), Some(BlobId::new("b1")));
    let stored = serde_json::to_string(&AcceptedChange::from(&change)).unwrap();
    assert_eq!(stored, r#"{"path":"a.rs","before":null,"blob":"b1"}"#);
}

#[test]
fn a_rejection_is_stored_with_who_when_and_why() {
    let folder = tempfile::tempdir().unwrap();
    let project = Project { root: folder.path().to_owned() };
    let path = Rejection::write(&project, &SpecId::parse("login").unwrap(), Actor::Human, "too slow").unwrap();
    assert!(path.starts_with("factory/reviews/login.rejected."), "{path}");
    let stored = std::fs::read_to_string(project.path(&path)).unwrap();
    let parsed: serde_json::Value = serde_json::from_str(&stored).unwrap();
    assert_eq!(stored.replace(parsed["rejected_at"].as_str().unwrap(), "TIME"), REJECTION);
}

#[test]
fn a_publication_is_written_back_as_it_was_stored() {
    assert_written_back::<Publication>(PUBLICATION);
}

#[test]
fn a_publication_with_no_commit_stores_an_empty_string() {
    let publication: Publication = assert_written_back(&PUBLICATION.replace("\"c2\"", "\"\""));
    assert_eq!(publication.commit, None);
}

const EVENT: &str = r#"{"version":1,"id":"e3","parent":"e2","joins":["e1"],"at":"2026-01-02T03:04:05.000Z","type":"loop.transition.executed","actor":"ai-agent","signal":"dispatch","from":"inbox","to":"active","guard":"has-check","message":"it has no check","reason":"a spike","waived":"grilled","intent":"v1:1d","intent_parts":{"checks":"c1","risk":"d2"},"base":{"tree":"7a","commit":"b0"},"manifest":"factory/runs/m.json","run_id":"r1","conversation":"c4a7","definition":"id: release\n","started_by":"one","evidence":{"ticket":"7"},"question":"Which port?"}"#;

const MANIFEST: &str = r#"{
  "id": "login",
  "title": "Add login",
  "agent": "claude",
  "command": [
    "claude",
    "-p"
  ],
  "created_at": "2026-01-02T03:04:05.000Z",
  "updated_at": "2026-01-02T03:04:05.000Z",
  "prompt_path": "factory/prompts/login.implement.claude.md",
  "spec_path": "factory/specs/active/login.md",
  "spec_sha256": "5e",
  "status": "verified",
  "version": 1,
  "run_id": "r1",
  "intent": "v1:1d",
  "receipts": [
    {
      "version": 1,
      "spec": "login",
      "intent": "v1:1d",
      "tree": "7a",
      "check": "1",
      "run": "make test",
      "place": "isolated",
      "outcome": "passed",
      "exit_code": 0,
      "started_at": "2026-01-02T03:04:06.000Z",
      "duration_ms": 1500,
      "output": "",
      "signature": {
        "algorithm": "hmac-sha256",
        "key_id": "k1",
        "value": "5a"
      }
    }
  ],
  "run": {
    "outcome": "proven",
    "reason": "green",
    "iterations": 2,
    "false_claims": 1,
    "seconds": 12.5,
    "usage": {
      "tokens": 900,
      "usd": 0.25
    },
    "sandbox": "bubblewrap",
    "model": "small",
    "candidate": {
      "branch": "loop-factory/login",
      "base": "b0",
      "commit": "c1",
      "stacked_on": [
        "users"
      ],
      "proof": "base-red",
      "flags": [
        {
          "kind": "test-changed",
          "message": "a test changed"
        }
      ],
      "checked_afresh": true,
      "edited_by": [
        "Ada"
      ]
    },
    "receipts_without": [
      {
        "version": 1,
        "spec": "login",
        "intent": "v1:1d",
        "tree": "7b",
        "check": "1",
        "run": "make test",
        "place": "isolated",
        "outcome": "failed",
        "exit_code": 2,
        "started_at": "2026-01-02T03:04:06.000Z",
        "duration_ms": 1500,
        "output": "no",
        "tally": {
          "ran": 3,
          "failed": 1,
          "failures": [
            "signs_in"
          ],
          "unfinished": 0
        },
        "flaky": true,
        "signature": {
          "algorithm": "hmac-sha256",
          "key_id": "k1",
          "value": "5b"
        }
      }
    ],
    "review": {
      "criteria": [
        {
          "number": 1,
          "met": true,
          "evidence": "it signs in"
        }
      ],
      "confidence": 0.9,
      "summary": "sound"
    },
    "loops": [
      {
        "iteration": 1,
        "rule": "same_failure",
        "reason": "it failed alike",
        "halt": false,
        "would_halt": true
      }
    ],
    "gates": [
      {
        "gate": "scan",
        "run_id": "r1",
        "fence": 3,
        "tree": "7a",
        "nonce": "n1",
        "verdict": "pass",
        "message": "clean",
        "issued_at": "2026-01-02T03:04:05.000Z"
      }
    ],
    "signature": {
      "algorithm": "hmac-sha256",
      "key_id": "k1",
      "value": "5c"
    }
  }
}
"#;

const ACCEPTANCE: &str = r#"{
  "id": "login",
  "archived_at": "2026-01-02T03:04:05.000Z",
  "archived_path": "factory/specs/archive/2026/login.md",
  "spec_sha256": "5e",
  "version": 1,
  "accepted_by": "human",
  "intent": "v1:1d",
  "intent_parts": {
    "checks": "c1"
  },
  "tree": "7a",
  "changes": [
    {
      "path": "src/login.rs",
      "before": null,
      "blob": "b1"
    },
    {
      "path": "src/old.rs",
      "before": "b2",
      "blob": null
    }
  ],
  "receipts": [
    {
      "version": 1,
      "spec": "login",
      "intent": "v1:1d",
      "tree": "7a",
      "check": "1",
      "run": "make test",
      "place": "isolated",
      "outcome": "passed",
      "exit_code": 0,
      "started_at": "2026-01-02T03:04:06.000Z",
      "duration_ms": 1500,
      "output": "",
      "signature": {
        "algorithm": "hmac-sha256",
        "key_id": "k1",
        "value": "5a"
      }
    }
  ],
  "waivers": [
    {
      "guard": "grilled",
      "reason": "a spike",
      "at": "2026-01-02T03:04:05.000Z"
    }
  ],
  "run": {
    "run_id": "r1",
    "commit": "c1",
    "onto": "b0",
    "proof": "overlay-red",
    "flags": [
      {
        "kind": "test-changed",
        "message": "a test changed"
      }
    ],
    "edited_by": [
      "Ada"
    ]
  }
}
"#;

const REJECTION: &str = r#"{
  "id": "login",
  "version": 1,
  "rejected_at": "TIME",
  "rejected_by": "human",
  "reason": "too slow"
}
"#;

const PUBLICATION: &str = r#"{
  "version": 1,
  "id": "login",
  "stage": "published",
  "remote": "origin",
  "proposal": {
    "branch": "loop-factory/login",
    "target": "main",
    "title": "Add login",
    "body": "Why.\n"
  },
  "commit": "c2",
  "replaces": "c1",
  "wants_pull_request": true,
  "pull_request": {
    "number": 7,
    "url": "https://example.com/pull/7",
    "state": "open"
  },
  "files": [
    "factory/specs/review/login.md"
  ],
  "set_aside": true,
  "left": "5f"
}
"#;
