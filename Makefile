CLUSTER_TOOLS := etcd kube-apiserver kube-controller-manager
DEMO_TOOLS := $(CLUSTER_TOOLS) kubectl helm4
TEST_TOOLS := $(DEMO_TOOLS) kube-apiserver-oldest kube-controller-manager-oldest helm3 kustomize consul promtool
NEIGHBOUR_TOOLS := $(DEMO_TOOLS) helm3 kustomize tofu terraform-provider-kubernetes argocd redis-server

DIST ?= dist
DATABASES ?= $(CURDIR)/bin/tools/.conda/databases

# Everything is built as a release is, so that the dependencies are compiled once.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
export CGO_ENABLED := 0

# The demo, the benchmark and the tests all run this one build of the server.
export BERTH_WEBHOOK := $(CURDIR)/bin/webhook

.PHONY: help demo sandbox test longtest docs race soak databases neighbours adoption lint bench benchtest images dist release e2e certmanager tools bin/webhook bin/demo

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

demo: bin/webhook bin/demo ## Show berth at work on a local control plane.
	@hack/tools.sh $(DEMO_TOOLS)
	@bin/demo

sandbox: bin/webhook bin/demo ## Keep that control plane up, with berth, to try things in.
	@hack/tools.sh $(DEMO_TOOLS)
	@bin/demo -sandbox

# One package at a time, since each starts a control plane. Its tests mostly wait, so four
# run at once. Go's test cache cannot
# see that the server or a tool changed, hence -count=1. "make lint" does the vetting.
INTEGRATION := go test -vet=off -tags integration -parallel 4 -count=1
test: tools bin/webhook ## Run the unit tests, then the integration tests.
	go test -vet=off ./...
	$(INTEGRATION) -p 1 -timeout 30m ./test/integration/...
	BERTH_OLDEST=1 $(INTEGRATION) ./test/integration/keeper -run 'TestWhich|TestNoService|TestNoWait'
	BERTH_KEEPER=1 $(INTEGRATION) ./test/integration/twin -run 'Twin$$' -seed 13

longtest: export BERTH_LONG := 1
longtest: test ## Run those, with the tests under load and the repeats under other settings.
	$(INTEGRATION) ./test/integration/twin -run 'Twin$$' -pins -seed 7
	BERTH_KEEPER=1 $(INTEGRATION) ./test/integration/twin -pins -seed 19

docs: ## Rewrite the generated parts of the docs from the code.
	BERTH_UPDATE_GOLDEN=1 go test -vet=off -p 1 -count=1 -run Reference ./pkg/validate ./internal/cli ./cmd/webhook ./test/docs

# The race detector has every dependency compiled a second time.
race: ## Run the unit tests under the race detector. Needs a C compiler.
	CGO_ENABLED=1 go test -vet=off -race ./...

SEED ?= 1
HISTORIES ?= 200
soak: bin/webhook ## Play random histories with and without berth. Reads SEED, HISTORIES, SOAK_FLAGS and BERTH_KEEPER.
	@hack/tools.sh $(CLUSTER_TOOLS)
	go test -tags integration -count=1 -timeout 0 -v ./test/integration/twin -seed $(SEED) -histories $(HISTORIES) $(SOAK_FLAGS)

neighbours: bin/webhook ## Run OpenTofu and Argo CD with berth, on loopback. Needs Linux and micromamba.
	@hack/tools.sh $(NEIGHBOUR_TOOLS)
	go test -tags neighbours -exec $(CURDIR)/test/neighbours/loopback.sh -count=1 -timeout 20m ./test/neighbours

databases: ## Test the waits for PostgreSQL, MySQL and Redis against real servers, which micromamba installs.
	test -x $(DATABASES)/bin/mysql || micromamba create --yes --quiet --prefix $(DATABASES) --override-channels --channel conda-forge postgresql mysql-server mysql-client redis-server
	BERTH_DATABASES=$(DATABASES)/bin go test -count=1 -run Real ./pkg/wait/probe

adoption: bin/webhook ## Adopt and eject the charts of the corpus that BERTH_CHART_FACTS names.
	@test -n "$$BERTH_CHART_FACTS" || { echo "BERTH_CHART_FACTS must name the chart corpus" >&2; exit 1; }
	@hack/tools.sh $(DEMO_TOOLS)
	go test -tags integration -count=1 -v ./test/integration/adopt -run Corpus -whole-corpus

# golangci-lint's cache holds absolute paths. Shared with another checkout, it looks there for the nolint comments.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/tools/.lint-cache
lint: ## Lint all code, tests included.
	@hack/tools.sh golangci-lint
	bin/tools/golangci-lint run ./...
	go vet -tags integration,e2e,neighbours ./...

bench: bin/webhook ## Measure what berth costs a control plane. BENCH_FLAGS=-h lists the options.
	@hack/tools.sh $(CLUSTER_TOOLS)
	go run ./hack/bench $(BENCH_FLAGS)

benchtest: bin/webhook ## Check that every section of the benchmark still works.
	@hack/tools.sh $(CLUSTER_TOOLS)
	$(INTEGRATION) ./test/integration/bench -every-section

images: ## Build the images as archives, or push them to REGISTRY. Reads VERSION.
	go run ./hack/images

dist: ## Build the CLI's archives into dist/. Reads VERSION.
	go run ./hack/dist -out $(DIST) $(DIST_FLAGS)

release: ## Push the images and the chart to REGISTRY, and write the archives and install.yaml. Reads VERSION.
	@hack/tools.sh helm4
	go run ./hack/release -check
	$(MAKE) dist
	$(MAKE) images
	go run ./hack/release -helm bin/tools/helm4 -out $(DIST)

e2e: ## Test with real pods, in the cluster that KUBECONFIG names.
	test/e2e/run.sh

certmanager: bin/webhook ## Take the chart through a renewal by cert-manager's own controllers.
	@hack/tools.sh $(DEMO_TOOLS)
	go build -C test/certmanager/controllers -o $(CURDIR)/bin/cert-manager .
	go test -tags integration -count=1 ./test/certmanager

tools: ## Put the programs that the integration tests need into bin/tools.
	@hack/tools.sh $(TEST_TOOLS)

bin/webhook:
	go build -o $@ ./cmd/webhook

bin/demo:
	go build -o $@ ./hack/demo
