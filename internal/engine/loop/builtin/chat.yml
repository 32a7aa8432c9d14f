name: chat
version: 1
description: Works with you on your work tree, turn by turn. `huginn` opens it.
kind: chat
stages:
  - id: chat
    title: Working on your request
    role: partner
    context: inline
    produces: reply
    goal: Do what the person asks. End each turn with a reply in plain text.
