name: ask
version: 1
description: Answers a question from the code.
kind: ask
given: [change]
stages:
  - id: answer
    title: Reading the code
    role: guide
    consumes: [change]
    produces: answer
    goal: Answer the request. Then call finish, with the whole answer as its summary.
