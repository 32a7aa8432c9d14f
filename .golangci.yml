version: "2"

run:
  tests: true
  build-tags: [bench, live, slow, soak]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: none
  enable:
    - bodyclose
    - depguard
    - errcheck
    - errorlint
    - gochecknoinits
    - govet
    - ineffassign
    - misspell
    - noinlineerr
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unused

  exclusions:
    # Unchecked Close, Flush, Remove and printing.
    presets: [std-error-handling]

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    staticcheck:
      # The end-to-end tests are written in its words.
      dot-import-whitelist: [github.com/huginn-bot/huginn/internal/serve/servetest]

    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming

    depguard:
      rules:
        postgres:
          files: ["$all", "!**/internal/store/**", "!**/internal/serve/**"]
          deny:
            - { pkg: github.com/jackc/pgx, desc: only internal/store and internal/serve know Postgres }
            - { pkg: github.com/riverqueue/river, desc: only internal/store and internal/serve know River }
        github:
          files: ["$all", "!**/internal/github/**"]
          deny:
            - { pkg: github.com/google/go-github, desc: only internal/github knows GitHub's API }
        github-calls:
          files: ["**/internal/github/intake/**", "**/internal/github/verb/**", "**/internal/github/trigger/**"]
          deny:
            - { pkg: github.com/google/go-github, desc: put the call into internal/github/thread or internal/github/api }
        nats:
          files: ["$all", "!**/internal/serve/nats/**", "!$test"]
          deny:
            - { pkg: github.com/nats-io, desc: only internal/serve/nats knows NATS }

        chat-services:
          files: ["$all", "!**/internal/gateway/*/*.go"]
          deny:
            - { pkg: github.com/slack-go, desc: only its adapter knows a chat service }
            - { pkg: github.com/bwmarrin/discordgo, desc: only its adapter knows a chat service }
            - { pkg: github.com/PaulSonOfLars/gotgbot, desc: only its adapter knows a chat service }
        chat-adapters:
          files: ["**/internal/gateway/*/*.go"]
          list-mode: lax
          allow:
            - github.com/huginn-bot/huginn/internal/config
            - github.com/huginn-bot/huginn/internal/gateway/adapter
          deny:
            - { pkg: github.com/huginn-bot/huginn, desc: an adapter translates and decides nothing }

        # Imports point down this list, so each rule denies the layers above it:
        #   ui, serve, gateway, github, permit, learn, store, engine, tool, check, code, project, model,
        #   sandbox and config, lang, standin, the public packages.
        # Tests may reach up, to run against the real thing.
        serve-layer:
          files: ["**/internal/serve/**", "!$test"]
          deny:
            - &ui { pkg: github.com/huginn-bot/huginn/internal/ui, desc: imports point down }
        gateway-github-layer:
          files: ["**/internal/gateway/**", "**/internal/github/**", "!$test"]
          deny:
            - *ui
            - &serve { pkg: github.com/huginn-bot/huginn/internal/serve, desc: imports point down }
        permit-learn-layer:
          files: ["**/internal/permit/**", "**/internal/learn/**", "!$test"]
          deny:
            - *ui
            - *serve
            - &github { pkg: github.com/huginn-bot/huginn/internal/github, desc: imports point down }
        store-layer:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - *ui
            - *serve
            - *github
            - &learn { pkg: github.com/huginn-bot/huginn/internal/learn, desc: imports point down }
        engine-layer:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - *ui
            - *serve
            - *github
            - *learn
            - &store { pkg: github.com/huginn-bot/huginn/internal/store, desc: imports point down }
        # Within the engine, stage puts the parts together, and no part calls back into it.
        engine-parts:
          files:
            - "**/internal/engine/branch/**"
            - "**/internal/engine/checkout/**"
            - "**/internal/engine/conversation/**"
            - "**/internal/engine/gate/**"
            - "**/internal/engine/helper/**"
            - "**/internal/engine/result/**"
            - "!$test"
          deny:
            - { pkg: github.com/huginn-bot/huginn/internal/engine/stage, desc: ask for what is needed through a small interface }
            - { pkg: github.com/huginn-bot/huginn/internal/engine/chat, desc: ask for what is needed through a small interface }
            - { pkg: github.com/huginn-bot/huginn/internal/engine/gate, desc: ask for what is needed through a small interface }
            - { pkg: github.com/huginn-bot/huginn/internal/engine/helper, desc: ask for what is needed through a small interface }
            - { pkg: github.com/huginn-bot/huginn/internal/engine/result, desc: ask for what is needed through a small interface }
        tool-layer:
          files: ["**/internal/tool/**", "!$test"]
          deny:
            - *ui
            - *serve
            - *github
            - *store
            - *learn
            - &engine { pkg: github.com/huginn-bot/huginn/internal/engine, desc: imports point down }
        check-layer:
          files: ["**/internal/check/**", "!$test"]
          deny:
            - *ui
            - *serve
            - *github
            - *store
            - *learn
            - *engine
            - &tool { pkg: github.com/huginn-bot/huginn/internal/tool, desc: imports point down }
        code-layer:
          files: ["**/internal/code/**", "!$test"]
          deny:
            - *ui
            - *serve
            - *github
            - *store
            - *learn
            - *engine
            - *tool
            - &check { pkg: github.com/huginn-bot/huginn/internal/check, desc: imports point down }
        project-layer:
          files: ["**/internal/project/**", "!$test"]
          deny:
            - *ui
            - *serve
            - *github
            - *store
            - *learn
            - *engine
            - *tool
            - *check
            - &code { pkg: github.com/huginn-bot/huginn/internal/code, desc: imports point down }
        model-layer:
          files: ["**/internal/model/**", "!$test"]
          deny:
            - *ui
            - *serve
            - *github
            - *store
            - *learn
            - *engine
            - *tool
            - *check
            - *code
            - &project { pkg: github.com/huginn-bot/huginn/internal/project, desc: imports point down }
        sandbox-config-layer:
          files: ["**/internal/sandbox/**", "**/internal/config/**", "!$test"]
          deny:
            - *ui
            - *serve
            - *github
            - *store
            - *learn
            - *engine
            - *tool
            - *check
            - *code
            - *project
            - &model { pkg: github.com/huginn-bot/huginn/internal/model, desc: imports point down }
        standin-layer:
          files: ["**/internal/standin/**", "!$test"]
          deny:
            - *ui
            - *serve
            - *github
            - *store
            - *learn
            - *engine
            - *tool
            - *check
            - *code
            - *project
            - *model
            - &sandbox { pkg: github.com/huginn-bot/huginn/internal/sandbox, desc: imports point down }
            - &config { pkg: github.com/huginn-bot/huginn/internal/config, desc: imports point down }
        intent-leaf:
          files: ["**/internal/intent/**", "!$test"]
          deny:
            - { pkg: github.com/huginn-bot/huginn, desc: internal/intent knows no service and no run }
        lang-leaf:
          files: ["**/internal/lang/**", "!**/internal/lang/langtest/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/huginn-bot/huginn/internal/lang
            - github.com/huginn-bot/huginn/internal/text
          deny:
            - { pkg: github.com/huginn-bot/huginn, desc: internal/lang imports only internal/text and libraries }
        # Whatever asks about a language or a toolchain must get no cgo with it.
        cgo:
          files: ["$all", "!**/internal/code/syntax/**", "!**/internal/lang/known/parsers/**", "!$test"]
          deny:
            - { pkg: github.com/smacker/go-tree-sitter, desc: only internal/code/syntax parses }
            - { pkg: github.com/huginn-bot/huginn/internal/lang/known/parsers, desc: only internal/code/syntax parses }
        # Its importers must get no cgo, Postgres or GitHub with it.
        public-model:
          files: ["**/agent/openai/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/huginn-bot/huginn/agent
            - github.com/huginn-bot/huginn/internal/config
            - github.com/huginn-bot/huginn/internal/model
            - github.com/huginn-bot/huginn/internal/text
        public:
          files: ["**/webhook/*.go", "**/agent/*.go", "**/gitops/*.go", "**/review/*.go", "**/migrations/*.go", "!**/internal/**", "!$test"]
          deny:
            - { pkg: github.com/huginn-bot/huginn/internal, desc: public packages stand alone }
