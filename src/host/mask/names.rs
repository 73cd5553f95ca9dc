//! Tells from a variable's name whether it holds a secret.

/// What a name holds anywhere.
const PARTS: [&str; 9] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "PRIVATEKEY"];
/// What a name holds as a whole word.
const WORDS: [&str; 12] =
    ["KEY", "PASS", "PWD", "PW", "AUTH", "AUTHORIZATION", "PAT", "DSN", "JWT", "SSHPASS", "DBPASS", "PGPASS"];
/// The last words of names that say something about a secret, such as `AUTH_PROVIDER` and `SSH_KEY_FILE`.
const ABOUT_A_SECRET: &str = "NAME FILE PATH DIR SOCK TYPE MODE METHOD PROVIDER BACKEND USER USERNAME HELPER TTL TIMEOUT \
    EXPIRY PREFIX ALGORITHM ENV HOST DOMAIN ISSUER AUDIENCE REGION";
/// The shortest run of letters and digits that makes an address a secret, as a webhook's is.
const SHORTEST_RANDOM_PART: usize = 16;

/// Whether the name suggests a secret. It errs towards yes, since a variable that it passes may enter a sandbox.
pub fn is_secret_name(name: &str) -> bool {
    let upper = name.to_uppercase();
    // The shell's own, for the working folder.
    if upper == "PWD" {
        return false;
    }
    PARTS.iter().any(|part| upper.contains(part)) || words_of(name).iter().any(|word| WORDS.contains(&word.as_str()))
}

/// Whether the value is itself the secret, and not its file, its kind or its limit.
pub(super) fn names_the_secret_itself(name: &str, value: &str) -> bool {
    if !is_secret_name(name) {
        return false;
    }
    let words = words_of(name);
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        // These hold the name of a setting, and of a variable.
        ["GIT", "CONFIG", "KEY", _] | ["ENV", "KEY"] => false,
        [.., "TOKENS"] => value.parse::<u64>().is_err(),
        [.., "URL" | "URI" | "ENDPOINT"] => {
            value.split(|letter: char| !letter.is_alphanumeric()).any(|part| part.len() >= SHORTEST_RANDOM_PART)
        }
        [.., last] => !ABOUT_A_SECRET.split_whitespace().any(|about| about == last),
        [] => false,
    }
}

/// The words of `DB_PASS`, `db.pass` or `dbPass`, in upper case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if letter.is_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_lowercase();
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_uppercase).collect()
}
