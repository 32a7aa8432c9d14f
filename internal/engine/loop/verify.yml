name: verify
version: 1
stages:
  - id: prove
    title: Running the proof
    gate: {check: proof}
