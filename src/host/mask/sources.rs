//! Picks the secrets out of variables, and out of files such as `.env`.

use serde_json::Value;

use super::names::names_the_secret_itself;
use super::shapes;

/// A login with no password is a token if it is this long, and else a user's name.
const SHORTEST_TOKEN: usize = 16;

/// The value if its name says so, and the passwords in it if it is a URL or a connection string.
pub(super) fn in_variable(name: &str, value: &str) -> Vec<String> {
    let mut found = Vec::new();
    if names_the_secret_itself(name, value) {
        found.push(value.to_owned());
        if let Some(("Bearer" | "Basic" | "token", credential)) = value.split_once(' ') {
            found.push(credential.to_owned());
        }
    }
    for login in shapes::url_logins(value) {
        let secret = match shapes::password_in(value, login.clone()) {
            Some(password) => &value[password],
            None if login.len() >= SHORTEST_TOKEN => &value[login],
            None => continue,
        };
        found.push(secret.to_owned());
        found.push(percent_decoded(secret));
    }
    if value.starts_with('{')
        && let Ok(document) = serde_json::from_str(value)
    {
        in_json(name, &document, &mut found);
    } else {
        found.extend(in_settings(value));
    }
    found
}

/// The secrets in `Server=db;Password=...`, in `?token=...` and in `-Ddb.password=...`.
fn in_settings(value: &str) -> impl Iterator<Item = String> {
    let settings = value.split([';', '&', '?', ' ']).filter_map(|setting| setting.split_once('='));
    let secrets =
        settings.filter(|(name, value)| name.eq_ignore_ascii_case("pwd") || names_the_secret_itself(name, value));
    secrets.map(|(_, value)| value.trim_matches(['"', '\'']).to_owned())
}

/// The secrets in a JSON document, or among the `NAME=value` and `name: value` lines of any other text.
pub(super) fn in_file(content: &str) -> Vec<String> {
    let mut found = Vec::new();
    if let Ok(document) = serde_json::from_str(content) {
        in_json("", &document, &mut found);
        return found;
    }
    let mut rest = content;
    while !rest.is_empty() {
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        if let Some((name, start)) = name_of(line) {
            for value in readings(&rest[start..]) {
                found.extend(in_variable(name, &value));
            }
        }
        rest = &rest[line.len()..];
    }
    found
}

fn in_json(name: &str, node: &Value, found: &mut Vec<String>) {
    match node {
        Value::String(value) => found.extend(in_variable(name, value)),
        Value::Array(items) => {
            for item in items {
                in_json(name, item, found);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                in_json(name, field, found);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// The name that a line sets, and where its value starts.
fn name_of(line: &str) -> Option<(&str, usize)> {
    let colon = [": ", "\":"].into_iter().filter_map(|mark| Some(line.find(mark)? + mark.find(':')?)).min();
    let sign = line.find('=').into_iter().chain(colon).min()?;
    let name = line[..sign].split_whitespace().last()?;
    Some((name.trim_matches(['"', '\'']), sign + 1))
}

/// The ways in which the readers of such files take the value that starts here. A quoted one may span lines.
fn readings(text: &str) -> Vec<String> {
    let text = text.trim_start_matches([' ', '\t']);
    if let Some(inside) = quoted(text) {
        let unescaped = inside.replace("\\n", "\n").replace("\\\"", "\"").replace("\\$", "$").replace("\\\\", "\\");
        return vec![inside.to_owned(), unescaped];
    }
    let line = text.lines().next().unwrap_or_default();
    vec![line.split(" #").next().unwrap_or(line).trim().to_owned()]
}

fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let inside = &text[1..];
    let mut is_escaped = false;
    let end = inside.find(|letter| {
        let closes = letter == quote && !is_escaped;
        is_escaped = letter == '\\' && quote == '"' && !is_escaped;
        closes
    })?;
    Some(&inside[..end])
}

fn percent_decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let Some((Ok(byte), rest)) = part.split_at_checked(2).map(|(digits, rest)| (hex::decode(digits), rest)) else {
            return text.to_owned();
        };
        bytes.extend(byte);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}
