name: update
version: 1
description: Merges the base branch into Huginn's own pull request, and proves it again.
kind: update
given: [spec.md, repro, plan, proof, findings, change]
stages:
  - id: merge
    title: Merging the base branch in
    gate: {check: merge, on_fail: resolve}

  - id: prove
    title: Running the proof
    gate: {check: proof}

  - id: review
    title: Reviewing the change
    when: unreviewed
    role: critic
    consumes: [repro, plan, proof, findings, change]
    produces: findings
    goal: Conflicts with the base branch were resolved. Decide whether the change still does what the task asks, and undoes nothing of the base's. Then call submit_findings.
    gate: {check: findings}
    then: end

  - id: resolve
    title: Resolving conflicts
    role: executor
    consumes: [repro, plan]
    produces: change
    goal: |
      The base branch has been merged into your pull request, and these files conflict. Resolve each so that both sides keep their purpose, and change nothing else. Run the tests that concern them, then call finish.
    then: prove
