//! Finds the logins in the text of a settings file, and takes them out.

use crate::base::text::{self, is_among};
use crate::host::mask;

/// The elements of Maven's and NuGet's settings that hold logins.
const ELEMENTS: &str = "servers packageSourceCredentials apikeys clientCertificates";

pub fn are_in(settings: &str) -> bool {
    without(settings, &[]).as_deref() != Some(settings)
}

/// The settings with no login, but for lines that only name `granted` variables. `None` if that cannot be told.
pub fn without(settings: &str, granted: &[String]) -> Option<String> {
    if settings.trim_start().starts_with('<') {
        return without_elements(settings);
    }
    let mut kept = String::new();
    for line in text::lines_with_ends(settings) {
        let named = variables_in(line);
        if !named.is_empty() && named.iter().all(|name| granted.iter().any(|granted| granted == name)) {
            kept += line;
        } else if let Some(line) = without_url_logins(line).filter(|line| !sets_a_secret(line)) {
            kept += &line;
        }
    }
    Some(kept)
}

/// The address stays, so that a tool is refused by the private registry and does not turn to a public one.
///
/// `None` if the text holds another kind of secret.
pub fn without_url_logins(text: &str) -> Option<String> {
    let mut parts = text.split("://");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let authority = part.split(['/', ' ', '"', '\'', ',']).next().unwrap_or_default();
        let has_login = !authority.starts_with("git@");
        kept += "://";
        kept += &part[authority.rfind('@').filter(|_| has_login).map_or(0, |at| at + 1)..];
    }
    (mask::shaped(&kept) == text::inert(&kept)).then_some(kept)
}

/// The names in `${NAME}` and in Maven's `${env.NAME}`.
pub fn variables_in(settings: &str) -> Vec<&str> {
    let inside = settings.split("${").skip(1).map(|rest| rest.trim_start_matches("env."));
    inside.filter_map(|rest| rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next()).collect()
}

fn sets_a_secret(line: &str) -> bool {
    let first = line.trim_start().split_once([' ', '=']).map_or("", |(key, _)| key);
    let before_values = line.rsplit(['=', ':']).skip(1);
    let mut keys = before_values.filter_map(|before| before.trim_end().rsplit([' ', '{', ',', '/']).next());
    mask::is_secret_name(first) || keys.any(mask::is_secret_name)
}

fn without_elements(settings: &str) -> Option<String> {
    let document = roxmltree::Document::parse(settings).ok()?;
    let is_secret = |node: &roxmltree::Node<'_, '_>| {
        let name = node.tag_name().name();
        let holds_one = is_among(ELEMENTS, name) || mask::is_secret_name(node.attribute("key").unwrap_or(name));
        node.is_comment() || (node.is_element() && holds_one)
    };
    let mut kept = String::new();
    let mut done = 0;
    for range in document.descendants().filter(is_secret).map(|node| node.range()) {
        kept += settings.get(done..range.start).unwrap_or_default();
        done = done.max(range.end);
    }
    without_url_logins(&(kept + &settings[done..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_goes_and_the_registry_s_address_stays() {
        for (settings, kept) in [
            ("registry=https://r.test/\r\n//r.test/:_authToken=hush\r\n", "registry=https://r.test/\r\n"),
            ("//r.test/:_authToken=${NPM_TOKEN}\n", ""),
            ("npmScopes:\n  a:\n    npmAuthToken: hush\n", "npmScopes:\n  a:\n"),
            ("registry = { url = \"https://r.test\", token = \"hush\" }\n", ""),
            ("index-url = https://me:hush@r.test/simple\n", "index-url = https://r.test/simple\n"),
            ("\"//r.test/:_password\" \"hush\"\n", ""),
            (
                "<s><servers><server><password>hush</password></server></servers><m>r</m><!-- hush --></s>",
                "<s><m>r</m></s>",
            ),
            ("<c><add key=\"http_proxy.password\" value=\"hush\"/></c>", "<c></c>"),
        ] {
            assert_eq!(without(settings, &[]).as_deref(), Some(kept));
            assert!(are_in(settings) && !are_in(kept), "{settings}");
        }
        assert_eq!(without("<settings><password>hush", &[]), None);
    }

    #[test]
    fn a_line_that_only_names_a_granted_variable_stays() {
        let line = "//r.test/:_authToken=${NPM_TOKEN}\n";
        assert_eq!(without(line, &["NPM_TOKEN".into()]).as_deref(), Some(line));
    }
}
