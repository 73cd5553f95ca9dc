//! A real terminal, in a tmux server of the test's own.

use std::time::{Duration, Instant};

use crate::lab::Lab;

pub struct Terminal<'l>(pub &'l Lab);

impl Terminal<'_> {
    #[track_caller]
    pub fn tmux(&self, line: &str) -> String {
        self.0.sh(&format!("LANG=C.UTF-8 tmux -u -S ../tmux {line}")).ok().stdout
    }

    pub fn screen(&self) -> String {
        self.tmux("capture-pane -p")
    }

    pub fn press(&self, keys: &str) -> &Self {
        self.tmux(&format!("send-keys {keys}"));
        self
    }

    /// Waits until the screen ends with the prompt, and then types a line.
    #[track_caller]
    pub fn answers(&self, prompt: &str, line: &str) -> &Self {
        self.waits(prompt, |screen| screen.trim_end().ends_with(prompt));
        let before = self.screen();
        self.press(&format!("-l '{line}'")).press("Enter");
        self.waits("change", |screen| screen != before)
    }

    /// Waits for it.
    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        self.waits(text, |screen| screen.contains(text))
    }

    #[track_caller]
    fn waits(&self, text: &str, holds: impl Fn(&str) -> bool) -> &Self {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !holds(&self.screen()) {
            assert!(Instant::now() < deadline, "no {text:?} on:\n{}", self.screen());
            std::thread::sleep(Duration::from_millis(20));
        }
        self
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.0.sh("tmux -S ../tmux kill-server");
    }
}
