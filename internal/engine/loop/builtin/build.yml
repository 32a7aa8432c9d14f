name: build
version: 1
description: Starts a project in an empty or new folder, and grows it checkpoint by checkpoint.
kind: feature
max_iterations: 8
stages:
  - id: scaffold
    title: Starting the project
    role: planner
    produces: project
    goal: |
      Decide what to build, in which language and in which folder. Follow the request; where it is silent, follow the repository.
      Cut the work into checkpoints. Each adds behaviour that a user can see and a test can show, and builds on the ones before it. Three to six are usual.
      Then call scaffold_project, which writes the project's first files.

  - id: implement
    title: Building
    role: executor
    each: phase
    consumes: [plan]
    produces: change
    goal: |
      Reach the checkpoint below, and go no further. Write its tests first, then the code that passes them. Keep the tests that are there.
      The harness lets it pass only if your new tests fail without your code and pass with it. Run them, then call finish.
    gate: {check: checkpoint, on_fail: implement}

  - id: prove
    title: Running the proof
    gate: {check: proof, on_fail: repair}

  - id: review
    title: Reviewing the project
    role: critic
    consumes: [plan, proof, findings, change]
    produces: findings
    goal: Decide whether this project does what the task asks. Then call submit_findings.
    gate: {check: findings, on_fail: repair}
    then: end

  - id: repair
    title: Repairing
    role: executor
    max_entries: 2
    consumes: [plan, proof, findings, change]
    produces: change
    goal: The project was not accepted. Mend what is marked as blocking above, with a test for each fault, and leave the rest alone. Then call finish.
    then: prove
