//! Programs that only start another, such as `env`, `timeout` and `uv run`.

use crate::base::text::{file_name, is_among};

/// Each list is of words with spaces between.
struct Launcher {
    programs: &'static str,
    /// If there are any, one of them must come first among its operands.
    verbs: &'static str,
    /// The options whose value is the next word.
    valued: &'static str,
    /// How many operands come before the program.
    operands: usize,
}

const fn launcher(programs: &'static str, verbs: &'static str, valued: &'static str) -> Launcher {
    Launcher { programs, verbs, valued, operands: 0 }
}

const UV_OPTIONS: &str = "--with -w --with-editable --with-requirements --python -p --extra --group --only-group \
    --no-group --package --project --directory --env-file --index --index-url --default-index --from --config-file \
    --cache-dir --resolution --color";
const LAUNCHERS: &[Launcher] = &[
    launcher("nohup setsid builtin command busybox cross-env chronic", "", ""),
    launcher("env", "", "-u --unset -C --chdir"),
    launcher("exec", "", "-a"),
    launcher("time", "", "-f --format -o --output"),
    launcher("nice ionice", "", "-n --adjustment -c"),
    launcher("stdbuf", "", "-i -o -e"),
    launcher("sudo doas", "", "-u --user -g --group -C -D --chdir -h -p -U"),
    launcher("xargs", "", "-a -d -E -I -L -n -P -s --max-args --max-procs"),
    launcher("xvfb-run", "", "-e -f -n -p -s -w --server-args"),
    Launcher { operands: 1, ..launcher("timeout gtimeout", "", "-k --kill-after -s --signal") },
    launcher("uv", "run", UV_OPTIONS),
    launcher("uvx", "", UV_OPTIONS),
    launcher("poetry pipenv pdm rye pipx", "run", "-C --directory -P --project --spec"),
    launcher("npx pnpx bunx", "", "-p --package -w --workspace"),
    launcher("npm pnpm yarn", "exec dlx", "--package --workspace --filter -F -C --dir --prefix --cwd"),
    launcher("c8 nyc", "", "-r --reporter -x --exclude -n --include --lines --branches --functions --statements"),
    launcher("bundle", "exec", "--gemfile"),
];
/// The options by which a launcher starts its program in another folder.
const FOLDER_OPTIONS: &str = "-C --chdir --directory --dir --cwd";

/// How many of a command's words only lead up to its program, and the folder that they move to.
pub fn lead(words: &[String]) -> (usize, Option<String>) {
    let mut start = 0;
    let mut folder = None;
    while let Some(word) = words.get(start) {
        if is_assignment(word) {
            start += 1;
        } else if let Some(launcher) = LAUNCHERS.iter().find(|launcher| is_among(launcher.programs, file_name(word)))
            && let Some((length, below)) = launcher.own_words(&words[start..])
        {
            start += length;
            folder = below.or(folder);
        } else {
            break;
        }
    }
    (start, folder)
}

impl Launcher {
    /// How many words are its own, and the folder that they name. `None` if it starts no program.
    fn own_words(&self, words: &[String]) -> Option<(usize, Option<String>)> {
        let mut needs_verb = !self.verbs.is_empty();
        let mut operands = self.operands;
        let mut folder = None;
        let mut place = 1;
        loop {
            let word = words.get(place)?;
            if words[0] == "command" && is_among("-v -V", word) {
                return None;
            } else if is_among(self.valued, word) {
                place += 1;
                if is_among(FOLDER_OPTIONS, word) {
                    folder = words.get(place).cloned();
                }
            } else if word.starts_with('-') {
                if let Some((option, value)) = word.split_once('=')
                    && is_among(FOLDER_OPTIONS, option)
                {
                    folder = Some(value.to_owned());
                }
            } else if needs_verb {
                if !is_among(self.verbs, word) {
                    return None;
                }
                needs_verb = false;
            } else if operands > 0 {
                operands -= 1;
            } else {
                return Some((place, folder));
            }
            place += 1;
        }
    }
}

pub fn is_assignment(word: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}
