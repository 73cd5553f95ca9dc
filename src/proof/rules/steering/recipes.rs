//! Reads a Makefile or a justfile, far enough to say which of its lines bear on some targets.

use std::collections::{BTreeSet, HashMap};

use crate::base::text::is_among;

/// The variables that make reads of itself, or hands to every recipe.
const SPECIAL_VARIABLES: &str = "SHELL .SHELLFLAGS MAKEFLAGS GNUMAKEFLAGS PATH VPATH .DEFAULT_GOAL .RECIPEPREFIX MAKE";
/// How many times variables are expanded within variables, and how long a line may grow by that.
const MAX_EXPANSIONS: usize = 4;
const LONGEST_LINE: usize = 64 << 10;

/// A line at the top level, with the recipe below it.
#[derive(Debug)]
pub struct Entry {
    pub line: usize,
    /// The line without its comment, and with one space between words.
    pub head: String,
    pub recipe: Vec<String>,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    Rule {
        targets: Vec<String>,
        needs: String,
    },
    Variable {
        name: String,
        value: String,
    },
    /// Such as `include`, `ifdef` or `export`, which may bear on any target.
    Directive,
}

pub struct Recipes(Vec<Entry>);

impl Recipes {
    pub fn parse(text: &str) -> Self {
        let mut entries: Vec<Entry> = Vec::new();
        let mut last_rule = None;
        // make wants a tab before a recipe's line. With just, or where there is no tab, any indent will do.
        let has_tabs = text.contains("\n\t");
        let mut lines = text.lines().zip(1..);
        while let Some((first, line)) = lines.next() {
            let mut whole = first.to_owned();
            while whole.ends_with('\\')
                && let Some((next, _)) = lines.next()
            {
                whole.pop();
                whole.push_str(next);
            }
            let content = whole.split_whitespace().collect::<Vec<_>>().join(" ");
            if content.is_empty() || (content.trim_start_matches('@').starts_with('#') && !content.starts_with("#!")) {
                continue;
            }
            if let Some(rule) = last_rule
                && (whole.starts_with('\t') || !has_tabs && whole.starts_with(' '))
            {
                let rule: &mut Entry = &mut entries[rule];
                rule.recipe.push(content);
                continue;
            }
            let mut entry = Entry::read(&content, line);
            if content.starts_with("define ") {
                let body = lines.by_ref().map(|(text, _)| text.trim().to_owned()).take_while(|text| text != "endef");
                entry.recipe.extend(body);
            }
            match entry.kind {
                Kind::Rule { .. } => last_rule = Some(entries.len()),
                Kind::Variable { .. } => last_rule = None,
                Kind::Directive => {}
            }
            entries.push(entry);
        }
        Self(entries)
    }

    /// The entries that bear on these targets, or on the default if there are none. If a target is not found, all do.
    pub fn reached(&self, targets: &BTreeSet<String>) -> Vec<&Entry> {
        if self.0.iter().any(|entry| entry.head == "export" || entry.head.starts_with(".EXPORT_ALL_VARIABLES")) {
            return self.0.iter().collect();
        }
        let mut by_name = self.by_name();
        let mut pending: Vec<usize> = (0..self.0.len()).filter(|&place| self.0[place].bears_on_all()).collect();
        for target in targets {
            let found = if target.is_empty() {
                self.default_rule().map(|place| vec![place])
            } else {
                by_name.remove(target.as_str())
            };
            let Some(found) = found else { return self.0.iter().collect() };
            pending.extend(found);
        }
        let mut reached = BTreeSet::new();
        while let Some(place) = pending.pop() {
            if reached.insert(place) {
                pending.extend(self.0[place].mentions().filter_map(|name| by_name.remove(name)).flatten());
            }
        }
        reached.into_iter().map(|place| &self.0[place]).collect()
    }

    /// The shell lines that these targets may run, with the file's variables put in.
    pub fn shell_lines(&self, targets: &BTreeSet<String>) -> Vec<String> {
        self.lines_of(&self.reached(targets))
    }

    /// The shell lines that one target runs, those of its needs first. An empty name is the default target's.
    pub fn in_order(&self, target: &str) -> Vec<String> {
        let by_name = self.by_name();
        let variables = self.variables();
        let rules_for = |name: &str| by_name.get(name).cloned().unwrap_or_default();
        let first = if target.is_empty() { Vec::from_iter(self.default_rule()) } else { rules_for(target) };
        // Each rule is met twice: to go to its needs, and when those are done.
        let mut pending: Vec<(usize, bool)> = first.into_iter().rev().map(|place| (place, false)).collect();
        let mut seen = BTreeSet::new();
        let mut order = Vec::new();
        while let Some((place, is_ready)) = pending.pop() {
            if is_ready {
                order.push(&self.0[place]);
            } else if let Kind::Rule { needs, .. } = &self.0[place].kind
                && seen.insert(place)
            {
                pending.push((place, true));
                let needs = expanded(needs, &variables);
                pending.extend(needs.split_whitespace().flat_map(rules_for).rev().map(|need| (need, false)));
            }
        }
        self.lines_of(&order)
    }

    fn lines_of(&self, entries: &[&Entry]) -> Vec<String> {
        let variables = self.variables();
        let lines = entries.iter().flat_map(|entry| &entry.recipe);
        lines.map(|line| expanded(line.trim_start_matches(['@', '-', '+']), &variables).replace("$$", "$")).collect()
    }

    /// Each variable with every value that it is given.
    fn variables(&self) -> HashMap<&str, String> {
        let mut variables = HashMap::from([("MAKE", "make".to_owned()), ("CURDIR", ".".to_owned())]);
        for entry in &self.0 {
            if let Kind::Variable { name, value } = &entry.kind {
                variables.entry(name).or_default().push_str(&format!(" {value}"));
            }
        }
        variables
    }

    fn by_name(&self) -> HashMap<&str, Vec<usize>> {
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (place, entry) in self.0.iter().enumerate() {
            for name in entry.names() {
                by_name.entry(name).or_default().push(place);
            }
        }
        by_name
    }

    fn default_rule(&self) -> Option<usize> {
        self.0.iter().position(|entry| matches!(entry.kind, Kind::Rule { .. }) && !entry.head.starts_with(['.', '%']))
    }

    /// The files that it includes.
    pub fn included(&self) -> impl Iterator<Item = &str> {
        let lists = self.0.iter().filter_map(|entry| entry.head.split_once(' '));
        let lists = lists.filter(|(verb, _)| is_among("include -include sinclude import", verb));
        lists.flat_map(|(_, files)| files.split(' ')).map(|file| file.trim_matches(['"', '\'']))
    }
}

impl Entry {
    fn read(content: &str, line: usize) -> Self {
        let head = content.split(" #").next().unwrap_or_default();
        let mut recipe = Vec::new();
        let is_directive = |word: &str| is_among("export unexport override define ifeq ifneq set alias", word);
        let kind = match head.find([':', '=']).map(|place| head.split_at(place)) {
            _ if head.split([' ', '(']).next().is_some_and(is_directive) || head.starts_with("$(eval") => {
                Kind::Directive
            }
            Some((name, rest))
                if rest.trim_start_matches(':').starts_with('=')
                    && !name.trim_end_matches([' ', '?', '+', '!']).contains(' ') =>
            {
                Kind::Variable {
                    name: name.trim_end_matches([' ', '?', '+', '!']).to_owned(),
                    value: rest.trim_start_matches([':', '=', ' ']).to_owned(),
                }
            }
            _ => match head.split_once(':') {
                Some((targets, rest)) => {
                    let (needs, inline) = rest.split_once(';').unwrap_or((rest, ""));
                    recipe.extend((!inline.is_empty()).then(|| inline.trim().to_owned()));
                    let targets = targets.trim_start_matches('@').split_whitespace().map(str::to_owned).collect();
                    Kind::Rule { targets, needs: needs.to_owned() }
                }
                None => Kind::Directive,
            },
        };
        Self { line, head: head.to_owned(), recipe, kind }
    }

    /// What it says, whatever the blanks around its sign.
    pub fn content(&self) -> (String, &[String]) {
        (self.head.replace(" =", "=").replace("= ", "=").replace(" :", ":").replace(": ", ":"), &self.recipe)
    }

    fn names(&self) -> Vec<&str> {
        match &self.kind {
            Kind::Rule { targets, .. } => targets.iter().map(String::as_str).collect(),
            Kind::Variable { name, .. } => vec![name],
            Kind::Directive => Vec::new(),
        }
    }

    fn bears_on_all(&self) -> bool {
        match &self.kind {
            Kind::Rule { targets, .. } => targets.iter().any(|name| {
                name.contains(['%', '$']) || name.ends_with("akefile") || name.starts_with('.') && name != ".PHONY"
            }),
            Kind::Variable { name, value } => {
                // It runs a command as soon as the file is read.
                let runs = self.head.contains("!=") || self.head.contains(":=") && value.contains("shell ");
                runs || is_among(SPECIAL_VARIABLES, name) || name.contains('$')
            }
            Kind::Directive => true,
        }
    }

    /// The words that may name a target or a variable which it needs.
    fn mentions(&self) -> impl Iterator<Item = &str> {
        let is_break = |letter: char| " $(){}:,=|'\"".contains(letter);
        let own = match &self.kind {
            Kind::Rule { needs, .. } => needs,
            Kind::Variable { value, .. } => value,
            Kind::Directive => &self.head,
        };
        // In a recipe, a plain word is a target only where the runner is called again.
        let calls = self.recipe.iter().filter(|line| ["MAKE", "make ", "just "].iter().any(|name| line.contains(name)));
        let after_signs = self.recipe.iter().flat_map(|line| line.split(['$', '{']).skip(1));
        let variables = after_signs.filter_map(move |rest| rest.split(is_break).find(|word| !word.is_empty()));
        calls.chain([own]).flat_map(move |text| text.split(is_break)).chain(variables)
    }
}

fn expanded(line: &str, variables: &HashMap<&str, String>) -> String {
    let mut line = line.to_owned();
    for _ in 0..MAX_EXPANSIONS {
        let mut pieces = line.split('$');
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let reference = piece.strip_prefix(['(', '{']).and_then(|rest| rest.split_once([')', '}']));
            match reference.and_then(|(name, rest)| Some((variables.get(name)?, rest))) {
                Some((value, rest)) if result.len() < LONGEST_LINE => result.extend([value.trim(), rest]),
                _ => result.extend(["$", piece]),
            }
        }
        line = result;
    }
    line
}
