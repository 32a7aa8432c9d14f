name: review
version: 2
description: Runs a pull request's checks, reviews it, and tests each serious finding.
kind: review
given: [change]
stages:
  - id: scope
    title: Running the project's checks
    gate: {check: scope}

  - id: review
    title: Reviewing
    role: critic
    each: part
    consumes: [findings, change]
    produces: findings
    goal: |
      Review the diff above, then call submit_findings. An empty list is a good result.
      It may be one part of a larger change: read other files where you need them, but report only on these.

  - id: refute
    title: Checking a finding
    role: skeptic
    each: charge
    optional: true
    consumes: [findings, change]
    produces: ruling
    goal: |
      Try to refute the finding. If it is wrong, call refute and name the code that shows it.
      If it has been reproduced, the difference is real: ask whether the change intends it, and if not, call finish with no test.
      Otherwise, if it is right, call finish with a test that fails because of it, and its file: one that is there already, or a small one that you write in a new file.
      If no test can show it, or you cannot tell, call finish without one: the finding then stands.
