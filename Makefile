# Each target installs what it needs and does not find: see scripts/deps.sh.
.PHONY: build install dist demo quick test test-race test-slow test-chart test-live test-github bench soak lint deps
.NOTPARALLEL:

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
ARCHITECTURES ?= amd64 arm64
WITH_TOOLS = PATH="$$PWD/.tools/bin:$$PATH"

build:
	@scripts/deps.sh build
	go build -buildvcs=auto -o bin/huginn ./cmd/huginn

install:
	@scripts/deps.sh demo
	@$(MAKE) --no-print-directory build
	scripts/install.sh "$(DESTDIR)$(PREFIX)"
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo 'Now put it on your PATH: export PATH="$(PREFIX)/bin:$$PATH"';; esac

dist: build
	@scripts/deps.sh $(addprefix dist-,$(ARCHITECTURES))
	scripts/dist.sh $(ARCHITECTURES)

demo:
	@scripts/deps.sh demo
	@$(MAKE) --no-print-directory build
	bin/huginn demo

quick:
	@scripts/deps.sh test
	$(WITH_TOOLS) scripts/quick.sh

# vet runs in `make lint`.
test:
	@scripts/deps.sh test
	$(WITH_TOOLS) go run ./scripts/gotest -vet=off -parallel 4 -timeout 40m ./...

test-race:
	@scripts/deps.sh test
	$(WITH_TOOLS) go run ./scripts/gotest -race -vet=off -parallel 4 -timeout 60m ./...

test-slow:
	@scripts/deps.sh test chart
	$(WITH_TOOLS) go run ./scripts/gotest -vet=off -parallel 4 -timeout 90m -tags slow ./...

test-chart:
	@scripts/deps.sh chart
	$(WITH_TOOLS) go test -tags slow -count 1 ./deploy

test-live:
	@scripts/deps.sh service
	go test -timeout 90m -tags live -v -count 1 -run TestLive ./internal/serve

test-github:
	@scripts/deps.sh service
	go test -timeout 90m -tags live -v -count 1 -run TestRealGitHub ./internal/serve

bench:
	@scripts/deps.sh test bench
	@scripts/peers.sh
	@$(MAKE) --no-print-directory build
	$(WITH_TOOLS) go test -timeout 90m -tags bench -v -p 1 -count 1 ./bench/...

soak:
	@scripts/deps.sh service
	go test -timeout 90m -tags soak -v -count 1 ./internal/serve/soak

lint:
	@scripts/deps.sh lint
	$(WITH_TOOLS) scripts/lint.sh

deps:
	@scripts/deps.sh test lint
