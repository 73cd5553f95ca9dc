//! Says why a remote takes no push, and the way out.

use crate::base::code::Code;
use crate::base::error::Error;
use crate::base::ids::BranchName;
use crate::config::project;
use crate::spec::SpecId;

/// The remote's hooks or rules are against a branch that has yet to be made.
pub fn of_new_branch(remote: &str, branch: &BranchName, words: &str) -> Error {
    let hint = format!(
        "give a name that it takes in {}, such as `publish.branch = \"feat/{{id}}\"`, or have its rules changed; \
         if it would take the finished work, set `publish.preflight = false`",
        project::SETTINGS
    );
    Error::failed(Code::PushRefused, format!("{remote} would refuse the branch {branch}: {words}")).hint(hint)
}

/// They are against replacing the commit that was published before.
pub fn of_update(remote: &str, branch: &BranchName, words: &str) -> Error {
    Error::failed(Code::PushRefused, format!("{remote} would refuse to update the branch {branch}: {words}"))
        .hint("allow forced pushes to it; or close its pull request and delete the branch, to have a new one made")
}

/// Explains a push of a claim that failed.
pub fn of_claim(failure: Error) -> Error {
    let hint = if failure.message.contains("[remote rejected]") {
        "have the remote take refs below refs/loop-factory/claims/, or leave out `--claim`".into()
    } else if failure.code == Code::Git {
        failure.hint
    } else {
        "try again when the remote is back".into()
    };
    Error::failed(Code::Git, failure.message).hint(hint)
}

/// Explains a push of finished work that failed.
pub fn of_work(id: &SpecId, failure: Error) -> Error {
    if failure.code != Code::Git {
        return failure;
    }
    let retry = "run the same command again, which calls no agent";
    let by_hand = format!("`{}` and push it yourself", id.command("archive --accepted"));
    if !is_about_workflows(&failure) {
        let hint = format!("the work waits in review: mend what git reports, and {retry}; or {by_hand}");
        return failure.hint(hint);
    }
    let why = format!("it changes a file in .github/workflows, which this token may not push: {}", failure.message);
    Error::failed(Code::PushRefused, why).hint(format!(
        "the work waits in review: use a token with the scope `workflow` or the permission Workflows (in the generated \
         workflow, the secret LOOP_FACTORY_TOKEN), and {retry}; or {by_hand}"
    ))
}

/// GitHub's words are "refusing to allow ... to create or update workflow ... without `workflow` scope".
fn is_about_workflows(failure: &Error) -> bool {
    failure.message.contains("create or update workflow")
}
