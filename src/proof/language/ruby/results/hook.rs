//! Has Ruby load the hook that notes the results of RSpec and minitest.

use crate::base::error::Result;
use crate::proof::results::{Joined, Request};

pub fn ask(request: &mut Request<'_>) -> Result<()> {
    let hook = request.provide("ruby/hook.rb", include_str!("hook.rb"))?;
    let option = format!("-r{}", hook.display());
    // The variable has no way to quote.
    if !option.contains(char::is_whitespace) {
        request.add("RUBYOPT", &option, Joined::Options);
    }
    Ok(())
}
