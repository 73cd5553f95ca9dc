//! What tests of `plan` add to the lab: a small project, an idea for it, and a planner whose replies are scripted.

use serde_json::{Value, json};

use crate::lab::{Lab, Ran};

pub const IDEA: &str = "Add double, half and quadruple to the library, for whole numbers.";
pub const ID: &str = "add-double-half-and";
pub const ODD_NUMBERS: &str = "What is half of an odd number?";

/// `sh check.sh NAME` runs `tests/NAME.sh` with the functions of `lib.sh`.
pub fn project(lab: Lab) -> Lab {
    lab.write("lib.sh", "one() {\n  echo 1\n}\n").write("tests/one.sh", "[ \"$(one)\" = 1 ]\n");
    lab.write("check.sh", ". ./lib.sh\n. \"./tests/$1.sh\"\n").commit();
    lab
}

/// A reply while grilling, with these questions still open.
pub fn findings(questions: &[&str]) -> Value {
    let ask = |question: &&str| {
        json!({
            "question": question, "options": ["It is an error.", "It is rounded down."],
            "recommendation": "It is rounded down.", "why": "Callers count on it.",
        })
    };
    json!({
        "risk": "medium",
        "revised": [],
        "facts": [{"fact": "Functions print their result.", "path": "lib.sh", "line": 2}],
        "questions": questions.iter().map(ask).collect::<Vec<_>>(),
        "standing": {
            "owner": "The maths team", "problem": "Scripts repeat this arithmetic", "out_of_scope": "Fractions",
            "review_failure": "A wrong result", "riskiest_assumption": "Arguments are whole numbers",
            "smallest_acceptable": "All three functions",
        },
    })
}

pub fn spec(id: &str, depends_on: &[&str]) -> Value {
    json!({
        "id": id, "title": format!("Add {id}"), "risk": "low", "depends_on": depends_on, "context": "It is one file.",
        "facts": [{"fact": "Functions live here.", "path": "lib.sh", "line": 1}],
        "criteria": [format!("`{id}` prints its result.")], "constraints": ["`one` stays as it is."],
        "checks": [format!("sh check.sh {id}")], "scope": ["lib.sh", "tests/"], "decisions": [],
    })
}

/// A sound chain for a grill that had one question.
pub fn three_specs() -> Value {
    let mut chain = json!({"specs": [spec("double", &[]), spec("half", &["double"]), spec("quadruple", &["half"])]});
    chain["specs"][1]["decisions"] = json!(["q1"]);
    chain["revised"] = json!([]);
    chain
}

/// That chain, with the value at one place changed.
pub fn three_specs_but(pointer: &str, value: Value) -> Value {
    let mut chain = three_specs();
    *chain.pointer_mut(&format!("/specs{pointer}")).unwrap() = value;
    chain
}

impl Lab {
    /// Makes the settings' agent one that gives these replies in turn, and the last again and again. A string is
    /// printed as it is. It saves each prompt as `$SHARED/grill.N` or `specs.N`, and first runs `$SHARED/also`.
    pub fn planner(&self, while_grilling: &[Value], chains: &[Value]) -> &Self {
        for (kind, replies) in [("grill", while_grilling), ("specs", chains)] {
            let text = |reply: &Value| {
                reply.as_str().map_or_else(|| format!("Here it is:\n```json\n{reply:#}\n```"), Into::into)
            };
            for (number, reply) in (1..).zip(replies) {
                self.write(&format!("../shared/reply.{kind}.{number}"), text(reply));
                self.write(&format!("../shared/reply.{kind}"), text(reply));
            }
        }
        let script = r#"prompt=$(cat)
case $prompt in ??Split*) kind=specs ;; *) kind=grill ;; esac
echo $kind >> "$SHARED/calls"
number=$(grep -c $kind "$SHARED/calls")
printf '%s\n' "$prompt" > "$SHARED/$kind.$number"
[ ! -e "$SHARED/also" ] || . "$SHARED/also"
cat "$SHARED/reply.$kind.$number" 2> /dev/null || cat "$SHARED/reply.$kind""#;
        self.script("../bin/planner", script).settings("agent = 'planner'\n[agents.planner]\ncommand = ['planner']\n")
    }

    pub fn starts_to_plan(&self) -> Ran {
        self.run(&format!("plan '{IDEA}' --next --json"))
    }

    pub fn answers_the_plan(&self, answer: &str) -> Ran {
        self.run(&format!("plan {ID} --json --answer '{answer}'"))
    }

    /// Takes a plan through one question and the standing answers, to what the person is shown of these chains.
    pub fn plans_to_the_chain(&self, chains: &[Value]) -> Ran {
        self.planner(&[findings(&[ODD_NUMBERS]), findings(&[])], chains).starts_to_plan().ok();
        self.answers_the_plan("q1=accept").ok();
        self.answers_the_plan("standing=accept")
    }

    pub fn calls_for(&self, kind: &str) -> usize {
        self.calls().iter().filter(|call| *call == kind).count()
    }
}
