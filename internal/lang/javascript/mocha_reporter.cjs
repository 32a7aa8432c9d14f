// A mocha reporter that tells Huginn of each test as a line of JSON. It works with every version since 2.
"use strict";

/**
 * @typedef {{ title: string, root: boolean, parent?: Suite, file?: string, tests: Test[], suites: Suite[],
 *   bail(on: boolean): unknown, addTest(test: Test): unknown }} Suite
 * @typedef {{ title: string, type: string, file?: string, parent?: Suite, fullTitle(): string, ctx?: { currentTest?: Test } }} Test
 * @typedef {{ suite: Suite, _grep: RegExp, _invert?: boolean, on(event: string, listener: (test: Test, error?: Error) => void): void }} Runner
 */

const assert = require("assert");
const fs = require("fs");

// Taken now, since tests may replace them.
const write = fs.writeSync;
const stringify = JSON.stringify;
const report = fs.openSync(String(process.env.HUGINN_REPORT), "a");
const canary = process.env.HUGINN_CANARY;

// A test of a command line may read the process's arguments as its own.
const added = process.argv.indexOf(__filename);
if (added > 0) {
  process.argv.splice(added - 1, 2);
}

/** @param {Error} error */
function describe(error) {
  const stack = String(error.stack).slice(-4000);
  return stack.includes(error.message) ? stack : `${error.name}: ${error.message}\n${stack}`;
}

/** @param {string} event @param {Test} [test] @param {Error} [error] */
function emit(event, test, error) {
  const titles = test ? [String(test.title)] : [];
  for (let suite = test && test.parent; suite && !suite.root; suite = suite.parent) {
    titles.unshift(String(suite.title));
  }
  const file = test && (test.file || (test.parent && test.parent.file));
  const output = error ? describe(error) : "";
  write(report, stringify({ event, titles, file, output }) + "\n");
}

/** @param {Suite} suite @returns {Suite[]} */
function everySuite(suite) {
  return [suite].concat(...suite.suites.map(everySuite));
}

/** Adds a failing test beside one that will run, and under a title that the same filter lets through. @param {Runner} runner */
function plant(runner) {
  for (const suite of everySuite(runner.suite)) {
    const model = suite.tests.find((test) => "fn" in test && test.fn && runner._grep.test(test.fullTitle()) !== Boolean(runner._invert));
    if (model) {
      const planted = Reflect.construct(model.constructor, [`${model.title} ${canary}`, () => assert.strictEqual(1, 2)]);
      planted.file = model.file;
      suite.addTest(planted);
      emit("planted");
      return;
    }
  }
}

/** @param {Runner} runner */
module.exports = function Reporter(runner) {
  everySuite(runner.suite).forEach((suite) => suite.bail(false));
  if (canary) {
    plant(runner);
  }
  runner.on("test", (test) => emit("start", test));
  runner.on("pass", (test) => emit("pass", test));
  runner.on("pending", (test) => emit("skip", test));
  runner.on("fail", (test, error) => emit(test.type === "hook" ? "hook" : "fail", test, error));
  runner.on("end", () => emit("end"));
};
