//! Lists the commands of `--help` under headings, which clap cannot do by itself.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

/// Commands that stand under one heading.
pub struct Group {
    pub heading: &'static str,
    /// The name of each command's variant, such as `AssertJson` for `assert-json`.
    pub variants: &'static [&'static str],
}

impl Group {
    /// The commands of this group that are not hidden, in order.
    pub fn commands<'a>(&self, command_line: &'a Command) -> impl Iterator<Item = &'a Command> {
        let named = |variant: &&str| {
            let is_it = |command: &&Command| command.get_name().replace('-', "").eq_ignore_ascii_case(variant);
            command_line.get_subcommands().find(is_it)
        };
        self.variants.iter().filter_map(named).filter(|command| !command.is_hide_set())
    }

    /// A line for each command, laid out and wrapped by clap.
    fn listing(&self, command_line: &Command) -> StyledStr {
        Command::new("group")
            .subcommands(self.commands(command_line).cloned())
            .disable_help_subcommand(true)
            .max_term_width(WIDEST_HELP)
            .help_template("{subcommands}")
            .render_help()
    }
}

/// In a wider terminal, help is still wrapped at this column.
pub const WIDEST_HELP: usize = 120;

/// Gives a built command line a help page that lists its commands in these groups.
pub fn with_grouped_help(command_line: Command, groups: &[Group]) -> Command {
    let bold = *command_line.get_styles().get_header();
    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n\n{before-help}");
    let _ = write!(template, "{bold}Options:{bold:#}\n{{options}}{{after-help}}");

    let section = |group: &Group| format!("{bold}{}:{bold:#}\n{}", group.heading, group.listing(&command_line).ansi());
    let sections: Vec<String> = groups.iter().map(section).collect();
    let listing = sections.join("\n") + "\nRun `loop-factory help COMMAND` for a command's options and an example.";
    command_line.before_help(listing).help_template(template)
}
