//! Each test uses secrets of its own, since the process has one list of them.

use proptest::prelude::*;
use serde_json::json;

use super::secrets::{Certainty, Secrets};
use super::*;

#[test]
fn secrets_are_told_from_settings_by_name_and_by_place() {
    let file = "export MYSQL_PWD=one-1234 # ours\nPWD=/somewhere/else\nKEYBOARD=dvorak-1\nAUTH_PROVIDER=single-sign-on\n\
        MAX_TOKENS=128000\nDATABASE_URL=\"postgres://app:two%401234@db/x\"\n  dbPass: 'three\",{1234'\n\
        //host/:_authToken=four-1234\nCONNECTION=Server=db;Pwd=five-1234;\nSIGNING_KEY=\"six-1234\nseven-1234\"\n\
        API_TOKEN=${OTHER_TOKEN}\nDB_PASSWORD=postgres\nUSE_AUTH=true\n\
        TOKEN_URL=https://example.com/oauth/token\nSECRET_URL=https://example.com/hook/a1b2c3d4e5f6g7h8\n";
    let mut secrets = Secrets::default();
    for secret in sources::in_file(file) {
        secrets.add(&secret);
    }
    let is_masked = |value: &str| !secrets.find(value, Certainty::Word).is_empty();
    for value in ["one-1234", "two@1234", "two%401234", "three\",{1234", "four-1234", "five-1234", "seven-1234"] {
        assert!(is_masked(value), "{value}");
    }
    assert!(is_masked("https://example.com/hook/a1b2c3d4e5f6g7h8") && !is_masked("https://example.com/oauth/token"));
    for value in ["/somewhere/else", "dvorak-1", "single-sign-on", "128000", "${OTHER_TOKEN}", "postgres", "true"] {
        assert!(!is_masked(value), "{value}");
    }
}

#[test]
fn shapes_are_masked_and_ids_that_start_like_them_are_not() {
    let token = format!("ghp_{}", "a".repeat(30));
    assert_eq!(
        words(&format!("{token} postgres://app:p(w@db/x task-list sk-learn-model-for-house-prices http://x:80/a@b")),
        "[masked] postgres://app:[masked]@db/x task-list sk-learn-model-for-house-prices http://x:80/a@b"
    );
}

#[test]
fn a_short_word_is_masked_only_where_it_stands_alone_and_never_in_code() {
    learn("marlin");
    assert_eq!(known("marlin marlins marlin-login mysql -pmarlin"), "[masked] marlins marlin-login mysql -p[masked]");
    assert_eq!(code("import marlin"), "import marlin");
    assert_eq!(value(json!({"id": "marlin", "reason": "marlin"})), json!({"id": "marlin", "reason": "[masked]"}));
}

#[test]
fn secrets_that_overlap_or_were_cut_leave_nothing_behind() {
    learn("Alpha1-Bravo2");
    learn("Bravo2-Charlie3");
    assert_eq!(code("Alpha1-Bravo2-Charlie3, Alpha1-Br…"), "[masked], [masked]…");
}

#[test]
fn a_record_keeps_its_names_and_what_is_signed() {
    learn("Delta4-Echo5");
    let stored = |reason: &str| {
        let receipt = json!({"check": "c", "run": "test Delta4-Echo5", "signature": {}});
        format!("{:#}", json!({"id": "Delta4-Echo5", "reason": reason, "seconds": 0.5, "receipts": [receipt]}))
    };
    assert_eq!(record(stored("Delta4-Echo5")), stored("[masked]"));
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn a_document_stays_json_and_loses_the_secret(signs in r#"[ -~é\n]{0,8}"#, around in r#"[ -~\u{9b}]{0,8}"#) {
        let secret = format!("Zulu7{signs}Yankee8");
        learn(&secret);
        let said = format!("{around}{secret} {}", json!(secret));
        let masked = json(json!({"message": said, "count": 7}).to_string());
        let document: serde_json::Value = serde_json::from_str(&masked).unwrap();
        prop_assert_eq!(&document["count"], 7);
        prop_assert!(!masked.contains("Zulu7") && !masked.contains("Yankee8"), "{}", masked);
    }

    #[test]
    fn no_file_makes_learning_panic(content in r#"(KEY|[ -~é\n]|://|%4|": ){0,30}"#) {
        let mut secrets = Secrets::default();
        for secret in sources::in_file(&content) {
            secrets.add(&secret);
        }
        prop_assert!(secrets.find(&content, Certainty::Word).iter().all(|place| content.get(place.clone()).is_some()));
    }
}
