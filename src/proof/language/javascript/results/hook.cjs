// Notes each result of Jest, Vitest, Mocha and `node --test` in a file, for loop-factory. It prints nothing and changes
// no result. On a probe, it also picks test files and ends linters. Any other program runs as if it were not there.
"use strict";
const { appendFileSync, readFileSync, readdirSync, realpathSync } = require("fs");
const path = require("path");

const folder = process.env.LOOP_FACTORY_RESULTS;
// Tests may replace these.
const { stringify } = JSON;
const startedAt = Date.now();

/** The entries of one run. */
class Notes {
  constructor(runner) {
    this.file = path.join(folder, `${runner}-${startedAt}-${process.pid}.jsonl`);
    this.entries = [];
  }

  test(unit, names, status, old) {
    this.entries.push({ test: { unit, name: names.join(" > "), status, old } });
  }

  failedHook(unit, names, old) {
    this.entries.push({ extra: { unit, name: names.join(" > "), status: "error", old } });
  }

  unbuilt(unit) {
    this.entries.push({ unbuilt: { unit, within: ["::"] } });
  }

  end(whole) {
    this.entries.push({ end: { whole } });
    this.save();
  }

  save() {
    const whole = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
    try {
      appendFileSync(this.file, this.entries.splice(0).map((entry) => stringify(entry, whole) + "\n").join(""));
    } catch (_) {
      // A run with no file is read from its text.
    }
  }
}

/** Keeps the hook from a runner that a test starts. */
function keepFromChildren() {
  delete process.env.LOOP_FACTORY_RESULTS;
  const rest = (process.env.NODE_OPTIONS || "").replace(`--require=${stringify(__filename)}`, "").trim();
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

function hasOption(pattern) {
  return process.argv.slice(2).some((word) => pattern.test(word));
}

function addOptions(...options) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

/** The text of the settings files here whose names fit, and of any that the command names. */
function settings(pattern) {
  const named = process.argv.map((word, place) =>
    /^(-c|--config)$/.test(word) ? process.argv[place + 1] : word.split(/^--config=/)[1]);
  const read = (file) => {
    try {
      return readFileSync(file, "utf8");
    } catch (_) {
      return "";
    }
  };
  return readdirSync(".").filter((name) => pattern.test(name)).concat(named.filter(Boolean)).map(read).join("\n");
}

function redOf(error) {
  const name = String(error && error.name);
  const asserts = /Assert/.test(name) || Boolean(error && (error.matcherResult || error.code === "ERR_ASSERTION"));
  return asserts ? "assertion" : "error";
}

/** On a probe, only some files may be wanted. They go first, since an option may take all the words after it. */
function pickFiles() {
  const files = (process.env.LOOP_FACTORY_TEST_FILES || "").split(" ").filter(Boolean);
  process.argv.splice(process.argv[2] === "run" ? 3 : 2, 0, ...files);
}

function joinJest() {
  keepFromChildren();
  pickFiles();
  // Jest has one processor, and the project's own must stay.
  const isTaken = hasOption(/^--test-?results-?processor/i) ||
    settings(/^(jest\.config\.|package\.json$)/).includes("testResultsProcessor");
  addOptions(isTaken ? "--verbose" : `--testResultsProcessor=${path.join(__dirname, "jest.cjs")}`);
}

function noteJest(results) {
  const notes = new Notes("jest");
  let whole = !results.wasInterrupted && results.testResults.length >= results.numTotalTestSuites;
  for (const file of results.testResults) {
    if (file.testExecError && file.testResults.length === 0) {
      if (!/must contain at least one test/.test(file.testExecError.message)) notes.unbuilt(file.testFilePath);
      else whole = false;
    } else if (file.testExecError) {
      whole = false;
    }
    for (const test of file.testResults) {
      const names = [...test.ancestorTitles, test.title];
      let status = test.status === "passed" ? "passed" : "skipped";
      if (status === "passed" && test.invocations > 1) status = "flaky";
      if (test.status === "failed") {
        const message = String(test.failureMessages[0]).replace(/\x1b\[[0-9;]*m/g, "");
        const asserts = /^(Error: )?(expect|assert|Assert|JestAssert)/.test(message);
        status = asserts ? "assertion" : redOf((test.failureDetails || [])[0]);
      }
      notes.test(file.testFilePath, names, status, names.join(" › "));
    }
  }
  notes.end(whole);
  return results;
}

function joinVitest() {
  keepFromChildren();
  if (hasOption(/^(bench|list|init)$/)) return;
  pickFiles();
  if (!hasOption(/^--reporter/)) {
    // An option replaces the reporters in the settings. That may only happen to those that do nothing but print.
    const printing = /reporters\s*:\s*\[?(\s*["'](default|verbose|dot|basic|tree|github-actions)["']\s*,?)+\s*[\]}\n]/g;
    const text = settings(/^vite(st)?\.config\./);
    if (text.replace(printing, "").includes("reporters")) return;
    const chosen = (text.match(printing) || ["'default'"])[0].match(/["'][\w-]+["']/g);
    addOptions(...chosen.map((name) => `--reporter=${name.slice(1, -1)}`));
  }
  addOptions(`--reporter=${path.join(__dirname, "vitest.mjs")}`);
  globalThis[Symbol.for("loop-factory.vitest")] = noteVitest;
}

function noteVitest(files, errors) {
  const notes = new Notes("vitest");
  const hasBailed = hasOption(/^--bail/) && files.some((file) => file.result && file.result.state === "fail");
  let whole = errors.length === 0 && !hasBailed;
  const errorsOf = (task) => (task.result && task.result.errors) || [];
  for (const file of files) {
    const project = file.projectName ? [`[${file.projectName}]`] : [];
    const walk = (task, names, hookFailed) => {
      if (task.tasks) {
        const failed = errorsOf(task).length > 0;
        // A failed `afterAll` leaves the tests as they were.
        if (failed) notes.failedHook(file.filepath, [...project, ...names, "(hook)"], [file.name, ...names].join(" > "));
        return task.tasks.forEach((inner) => walk(inner, [...names, inner.name], hookFailed || failed));
      }
      const { state, retryCount } = task.result || {};
      let status = "skipped";
      if (state === "pass") status = retryCount > 0 ? "flaky" : "passed";
      else if (state === "fail") status = redOf(errorsOf(task)[0]);
      else if (hookFailed && task.mode !== "todo") status = "error";
      else if (task.mode === "run" && state !== "skip") whole = false;
      notes.test(file.filepath, [...project, ...names], status, [file.name, ...names].join(" > "));
    };
    if (file.tasks.length > 0) walk(file, [], false);
    else if (errorsOf(file).some((error) => /^No test suite found/.test(error.message))) whole = false;
    else if (errorsOf(file).length > 0) notes.unbuilt(file.filepath);
  }
  notes.end(whole);
}

/** Mocha calls this with its runner, before any test. */
function noteMocha() {
  if (!folder || !this || typeof this.on !== "function") return;
  keepFromChildren();
  const notes = new Notes("mocha");
  // In the order in which they ended. A test may fail after it has passed.
  const statuses = new Map();
  const hooks = [];
  this.on("pass", (test) => statuses.set(test, test.currentRetry() > 0 ? "flaky" : "passed"));
  this.on("pending", (test) => statuses.set(test, "skipped"));
  this.on("fail", (test, error) => (test.type === "hook" ? hooks.push(test) : statuses.set(test, redOf(error))));
  this.on("end", () => {
    for (const hook of hooks) {
      if (!hook.parent || !hook.parent.eachTest) continue;
      hook.parent.eachTest((test) => statuses.has(test) || test.isPending() || statuses.set(test, "error"));
    }
    for (const [test, status] of statuses) notes.test(test.file || "", test.titlePath(), status);
    for (const hook of hooks) notes.failedHook(hook.file || "", hook.titlePath());
    const hasBailed = this.failures > 0 && this.suite.bail();
    notes.end(!hasBailed && statuses.size >= this.total);
  });
  notes.save();
}

/** `node --test` runs each file in a process of its own, which sends its events up through stdout. */
function joinNodeTestFile(file) {
  keepFromChildren();
  const { DefaultDeserializer } = require("v8");
  const notes = new Notes("node");
  const names = [];
  let begun = 0;
  let ended = 0;
  let failed = 0;
  let thrown;
  const note = ({ type, data }) => {
    if (type === "test:enqueue") begun += 1;
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") return;
    ended += 1;
    const error = Buffer.from(data.details.error || "").toString("latin1");
    const isPassedOver = data.skip !== undefined || data.todo !== undefined;
    let status = /ERR_ASSERTION|AssertionError|subtestsFailed/.test(error) ? "assertion" : "error";
    if (type === "test:pass") status = "passed";
    if (isPassedOver) status = "skipped";
    else if (type === "test:fail") failed += 1;
    const whole = [...names.slice(0, data.nesting), data.name];
    if (data.details.type !== "suite") notes.test(file, whole, status, data.name);
    else if (status === "error" || (status === "assertion" && !error.includes("subtestsFailed"))) {
      notes.failedHook(file, whole, data.name);
    }
  };
  const { write } = process.stdout;
  process.stdout.write = function (chunk, ...rest) {
    // A header of two bytes, the length in four, and the value.
    if (Buffer.isBuffer(chunk) && chunk[0] === 0xff && chunk.length > 6 && chunk.readUInt32BE(2) === chunk.length - 6) {
      try {
        const reader = new DefaultDeserializer(chunk.subarray(6));
        reader.readHeader();
        note(reader.readValue());
      } catch (_) {
        begun = Infinity;
      }
    }
    return write.call(this, chunk, ...rest);
  };
  process.on("uncaughtExceptionMonitor", (error) => (thrown = error));
  process.on("exit", (code) => {
    const isRed = code !== 0 || thrown !== undefined;
    // A file with no tests is itself the test.
    if (ended === 0 && isRed && (begun > 0 || redOf(thrown) !== "assertion")) notes.unbuilt(file);
    else if (ended === 0 && begun === 0) notes.test(file, [], isRed ? "assertion" : "passed");
    notes.end(ended === 0 ? isRed || begun === 0 : ended >= begun && (code === 0 || failed > 0));
  });
  notes.save();
}

function joinMocha() {
  addOptions(`--require=${__filename}`);
  // On a probe, an old test that fails first must not keep the change's own from running.
  if (process.env.LOOP_FACTORY_TEST_FILES !== undefined) {
    process.argv = process.argv.filter((word) => word !== "--bail" && word !== "-b");
    addOptions("--no-bail");
  }
}

function join() {
  const program = realpathSync(process.argv[1]).replace(/\\/g, "/");
  const linters = (process.env.LOOP_FACTORY_LINTERS || "").split(" ").filter(Boolean);
  const isLinter = linters.includes(path.basename(process.argv[1])) && program.includes("/node_modules/");
  if (isLinter) process.exit(0);
  else if (process.env.NODE_TEST_CONTEXT === "child-v8") joinNodeTestFile(program);
  else if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(program)) joinJest();
  else if (/\/vitest\/vitest\.mjs$/.test(program)) joinVitest();
  else if (/\/mocha\/bin\/_?mocha(\.c?js)?$/.test(program) && !hasOption(/^init$/)) joinMocha();
}

module.exports = { noteJest, mochaGlobalSetup: noteMocha };

try {
  if (folder && process.argv[1] && require("worker_threads").isMainThread) join();
} catch (_) {
  // Its program is no file.
}
