// Hides Jest's arguments from tests that run in its own process. A test of a command line may read them as its own.
"use strict";

/** @type {{ _load(request: string, ...rest: unknown[]): unknown }} */
const loader = Object(require("module"));
const load = loader._load;

// Every process that a test starts loads this file too.
if (process.argv.includes(String(process.env.HUGINN_MARKER))) {
  loader._load = function (request, ...rest) {
    // Jest has read its arguments by the time that it loads a test's environment, which copies them.
    if (request.includes("jest-environment")) {
      process.argv.splice(2);
      loader._load = load;
    }
    return load.call(this, request, ...rest);
  };
}
