name: verify
version: 1
description: Proves a pull request from its tests, with no model.
kind: verify
stages:
  - id: prove
    title: Running the proof
    gate: {check: proof}
