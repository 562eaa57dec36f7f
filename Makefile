# Each target first installs what this machine lacks for it, and says so.
#
#   make            build bin/galley
#   make demo       preview a figure of the example paper
#   make test       run the tests
#   make test-systems  try Galley on other layouts of TeX and other systems, as root (SYSTEMS="fedora conda" picks some)
#   make race       run the concurrent ones under the race detector
#   make lint       run the linters
#   make bench      time Galley beside its peers (BENCH="figure deck" picks some)
#   make install    install under PREFIX: ~/.local, or /usr/local for root
#   make dist       make an archive, a .deb and the VS Code extension in dist/

export PATH := $(CURDIR)/.tools/go/bin:$(CURDIR)/.tools/bin:$(PATH)
# Through env, make looks for each program on the PATH above.
GO := env go

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
# The latest tag such as v1.2.0, and the commits since. A package's version starts with a digit.
VERSION ?= $(or $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null | sed 's/^v//; s/-/+/; s/-/./'),\
	0.1.0$(shell git log -1 --format=+%cd.%h --date=format:%Y%m%d 2>/dev/null))
VERSION := $(strip $(VERSION))
LINK := -buildvcs=false -ldflags '-s -w -X galley/server/op.release=$(VERSION)'
DISTFLAGS ?= -trimpath
# How long one package's tests may take. It is for a test that hangs, not for a slow machine.
TEST_LIMIT ?= 60m
# The property tests draw the same cases each time. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

# Each of these folders has a package.json whose build script fills its dist/.
BUNDLES := server/web deck/bundle proofread/dictionary

.PHONY: build bundles demo test test-systems race lint bench install uninstall dist clean
.DELETE_ON_ERROR:

build: bundles
	$(GO) build $(LINK) -o bin/galley ./cmd/galley

setup-%:
	@scripts/setup $*

bundles: setup-build $(BUNDLES:%=%/node_modules/.built)

%/node_modules/.installed: %/package.json %/package-lock.json | setup-build
	cd $* && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

.PRECIOUS: %/node_modules/.installed
.SECONDEXPANSION:
%/node_modules/.built: %/node_modules/.installed $$(shell find $$* -name node_modules -prune -o -name dist -prune -o -type f -print)
	cd $* && npm run --silent build
	@touch $@

demo: setup-tex build
	bin/galley figure examples/paper/figures/latency.tex --document examples/paper/paper.tex -o bin/demo.png
	@echo "Open bin/demo.png. Then edit examples/paper/figures/latency.tex and run the line above again."

# The linter does vet's work.
test: setup-test bundles
	cd server/web && npm test --silent
	$(GO) test -vet=off -ldflags '-s -w' -timeout $(TEST_LIMIT) ./...

test-systems: setup-systems build
	scripts/test-systems $(SYSTEMS)

# The packages whose goroutines share state, and of compile and deck the tests that work side by side.
CONCURRENT := ./compile/publish ./compile/queue ./deck/browser ./relay ./references/literature ./server/editor ./server/lsp ./server/nats ./server/op \
	./internal/history ./internal/memory ./internal/output ./internal/panics ./internal/pdf ./internal/stamp ./internal/store ./internal/watch
# The largest libraries are not optimised, which would take longer than the tests.
RACE := $(GO) test -race -vet=off -ldflags '-s -w' -timeout $(TEST_LIMIT) \
	$(foreach library,openai anthropics chromedp nats-io/nats-server,'-gcflags=github.com/$(library)/...=-N -l')
race: setup-test bundles
	$(RACE) $(CONCURRENT) $(RACEFLAGS)
	$(RACE) ./compile ./deck -run 'Supersedes|Limit|Cancel|Panic|BackToBack|WantedPage|RandomEdits|MemoryCap|InAnyOrder|HarmsNoOther|ASheetHas|AreAwaited' $(RACEFLAGS)

lint: setup-lint bundles editors/vscode/node_modules/.installed
	env golangci-lint run
	cd server/web && npm run --silent lint
	cd deck/bundle && npm run --silent typecheck
	cd editors/vscode && npm run --silent typecheck

bench: setup-bench build
	$(GO) run -ldflags '-s -w' ./bench $(BENCH)

install: setup-tex build
	scripts/install bin/galley "$(DESTDIR)$(PREFIX)"
	@echo "Installed $(PREFIX)/bin/galley. \`galley doctor\` says what else it can use."
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo "Add $(PREFIX)/bin to your PATH." ;; esac

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/galley share/doc/galley share/bash-completion/completions/galley \
		share/fish/vendor_completions.d/galley.fish share/zsh/site-functions/_galley

dist: bundles editors/vscode/node_modules/.built
	$(GO) build $(DISTFLAGS) $(LINK) -o bin/galley-dist ./cmd/galley
	scripts/dist bin/galley-dist $(VERSION)

clean:
	rm -rf bin dist .tools $(BUNDLES:%=%/node_modules) $(BUNDLES:%=%/dist/*) editors/vscode/node_modules editors/vscode/dist
