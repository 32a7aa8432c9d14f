name: spec
version: 1
description: Turns a request for a feature into a spec by interview, and builds it against a test for each criterion.
kind: feature
max_iterations: 8
stages:
  - id: interview
    title: Working out what is wanted
    role: planner
    produces: spec.md
    goal: |
      Find out what is wanted, well enough that two engineers would build the same thing.

      - Read the code first. Ask nothing that it answers, and nothing whose answer would not change the work.
      - Call assess with your scores, and the questions that would raise the lowest. Score what people have said or the code shows, never what you would choose.
      - Once the harness says that the interview is over, call submit_spec. What nobody has answered goes under assumptions.
    gate: {mode: ai+human}

  - id: plan
    title: Planning
    role: planner
    consumes: [spec.md]
    produces: plan
    goal: |
      Plan the smallest change that meets the spec. Then call submit_plan.
      The tests are written next, by someone else, so give the exact names and signatures that they will call in the summary.

  - id: tests
    title: Writing a test for each criterion
    role: executor
    consumes: [spec.md, plan, repro]
    produces: repro
    max_entries: 4
    goal: |
      Write a test for each acceptance criterion, where a maintainer would and in their style. Implement nothing yet.

      - Call the feature by the names in the plan, and assert exact results. Each test must fail now, if only because a name is missing.
      - Next, someone writes a wrong implementation on purpose. Your tests must catch it.

      Then call submit_repro, and say which tests show which criterion. The harness freezes their files.

  - id: stub
    title: Trying the tests against a wrong implementation
    role: executor
    consumes: [spec.md, plan, repro]
    produces: stub
    goal: |
      Write a stub of the feature that builds and runs, and is wrong for every criterion. It is thrown away.
      Be wrong as a hasty engineer would be: return a constant or the input, drop a case, be off by one. Do not crash on purpose, since any test catches that.
      Then call submit_stub.
    gate: {check: stub, on_fail: tests}

  - id: implement
    title: Making the change
    role: executor
    each: phase
    consumes: [spec.md, repro, plan]
    produces: change
    goal: Carry out the phase below, and nothing beyond it. Meet the spec, and not only its tests. Run the tests that concern your change, then call finish.

  - id: prove
    title: Running the proof
    gate: {check: proof, on_fail: repair}

  - id: review
    title: Reviewing the change
    role: critic
    consumes: [spec.md, repro, proof, findings, change]
    produces: findings
    goal: Decide whether this change meets the spec, and breaks nothing. Then call submit_findings.
    gate: {check: findings, on_fail: regress}

  - id: sign_off
    title: Waiting for sign-off
    gate: {mode: ai+human, on_fail: repair}
    then: end

  - id: regress
    title: Writing a test for a finding
    role: executor
    each: charge
    optional: true
    consumes: [spec.md, repro, findings, change]
    produces: regression
    goal: |
      Write a test that fails because of the finding above, in a file that is not frozen. Mend nothing yet. Then call submit_regression.
      If the finding is mistaken, or no test can show it, call give_up and say why.

  - id: repair
    title: Repairing
    role: executor
    max_entries: 3
    consumes: [spec.md, repro, plan, proof, findings, change]
    produces: change
    goal: |
      The change was not accepted. Mend what is marked as blocking above, and leave the rest alone. Run the tests that concern it, then call finish.
      If you are sure that a finding is mistaken, change nothing for it, and give the evidence in your summary.
    then: prove
