// A Vitest reporter that hands the results to hook.cjs.
export default class {
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  // Vitest 3 calls both.
  onFinished(files = [], errors = []) {
    if (!this.isDone) globalThis[Symbol.for("loop-factory.vitest")]?.(files, errors);
    this.isDone = true;
  }
}
