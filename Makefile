# Every target does its own set-up from uv.lock. It needs only Python, make and git;
# `lint` also needs Node.js, to check the inspector's web code.

PYTHON ?= $(shell command -v python3 || command -v python)
LOCAL_UV := .tools/bin/uv
UV := $(or $(shell command -v uv),$(LOCAL_UV))
UV_IF_MISSING := $(filter $(LOCAL_UV),$(UV))

# Trust the system's certificates, as behind a company proxy.
export UV_SYSTEM_CERTS ?= 1

# --inexact keeps whatever else has been installed in .venv.
SYNC := "$(UV)" sync --frozen --inexact
RUN := "$(UV)" run --no-sync

# Many tests start Python afresh, which is several times slower without bytecode files.
unexport PYTHONDONTWRITEBYTECODE

# tests/conftest.py forms the groups. A third worker keeps two cores busy while others wait.
WORKERS ?= 3
PYTEST := OPENBLAS_NUM_THREADS=1 $(RUN) pytest --numprocesses $(WORKERS) --dist loadgroup \
	--no-loadscope-reorder

.PHONY: demo test test-bounds test-wheel test-newer-python lint bench install install-dev browser
.NOTPARALLEL:

demo: install
	$(RUN) pilotlab demo

test: install-dev browser
	$(PYTEST)

# Every index in compiled code is checked, which also keeps it from being vectorised.
test-bounds: install-dev browser
	NUMBA_BOUNDSCHECK=1 $(PYTEST) -k "not unfused_and_vectorised"

test-wheel: install
	$(RUN) python .ci/check_wheel.py "$(UV)"

# The golden hashes and the GPU's kernels, under the newer libraries that a newer Python gets.
NEWER_PYTHON ?= 3.13
GOLDEN_FILES = $(shell grep -rl --include='test_*.py' mark.golden tests)
test-newer-python: export UV_PROJECT_ENVIRONMENT = .tools/venv-$(NEWER_PYTHON)
test-newer-python: $(UV_IF_MISSING)
	python="$$(.ci/find_python $(NEWER_PYTHON) "$(UV)")" && $(SYNC) --extra cuda --python "$$python"
	$(PYTEST) -m golden $(GOLDEN_FILES)

lint: install-dev node_modules/.package-lock.json
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	npm run --silent lint

bench: install-dev
	$(RUN) python -m benchmarks.table $(ARGS)

install: $(UV_IF_MISSING)
	$(SYNC) --no-dev

install-dev: $(UV_IF_MISSING)
	$(SYNC) --all-extras

# Chromium from PATH, or else Playwright's own. With neither, the browser tests skip, except in CI.
browser: install-dev
	@command -v chromium-headless-shell || command -v chromium || command -v chromium-browser \
		|| command -v google-chrome \
		|| $(RUN) playwright install --only-shell chromium \
		|| echo "No Chromium could be found or downloaded, so the browser tests cannot run."

node_modules/.package-lock.json: package-lock.json
	@command -v npm >/dev/null || { echo "make lint needs Node.js and npm on PATH."; exit 1; }
	npm ci --no-audit --no-fund

# Debian's Python comes without pip or ensurepip, but pip runs straight from its wheel.
PIP_WHEEL := https://files.pythonhosted.org/packages/c9/bc/b7db44f5f39f9d0494071bddae6880eb645970366d0a200022a1a93d57f5/pip-25.0.1-py3-none-any.whl
PIP_SHA256 := c46efd13b6aa8279f33f2864459c8ce587ea6a1a59ee20de055868d8f7688f7f

define FETCH_PIP_IF_MISSING
import hashlib, importlib.util, pathlib, sys, urllib.request
if not importlib.util.find_spec("pip"):
    wheel = urllib.request.urlopen("$(PIP_WHEEL)").read()
    if hashlib.sha256(wheel).hexdigest() != "$(PIP_SHA256)":
        sys.exit("The download of pip does not match its checksum")
    pathlib.Path(".tools/pip.whl").write_bytes(wheel)
endef

$(LOCAL_UV): export FETCH_PIP := $(FETCH_PIP_IF_MISSING)
$(LOCAL_UV):
	mkdir -p .tools
	"$(PYTHON)" -c "$$FETCH_PIP"
	PYTHONPATH=.tools/pip.whl "$(PYTHON)" -m pip install --quiet --upgrade --target .tools "uv==0.14.*"
