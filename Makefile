# The first Python on PATH that is new enough. The `python3` that comes with macOS is too old.
IS_NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name $(IS_NEW_ENOUGH) 2> /dev/null && echo $$name && exit; done; echo python3)
# Makes a virtual environment. --clear removes any failed installation by another Python.
define NEW_VENV
@$(PYTHON) $(IS_NEW_ENOUGH) || { echo "Red Nines needs Python 3.11 or later, but $(PYTHON) is" \
	"$$($(PYTHON) --version 2> /dev/null || echo missing). Install a newer one and run this again," \
	"or name it with PYTHON=/path/to/python." >&2; exit 1; }
$(PYTHON) -m venv --clear $(@D)
endef
RUN := .venv/run
DEV := .venv/dev
# JOBS is the number of processes that run tests. With JOBS=0, pytest runs them itself.
PYTEST = $(DEV)/bin/pytest --dist loadfile
# gunicorn's C parser is optional, because on most systems it needs a compiler.
C_PARSER = pip install --quiet -c deploy/requirements.txt gunicorn-h1c 2> /dev/null \
	|| echo "gunicorn's C parser did not install, so its Python parser will be used."

.PHONY: run test test-slow test-all lint format openapi contract mock postman sdk bots bench soak \
	pins clean

## Serve games. Flags go in ARGS: make run ARGS="--bind 127.0.0.1:9000"
run: $(RUN)/.ready
	@exec $(RUN)/bin/rednines serve $(ARGS)

## Run the first tier of the tests. Flags go in ARGS: make test ARGS="tests/fast/rules -x"
test: $(DEV)/.ready
	$(PYTEST) --numprocesses $(or $(JOBS),logical --maxprocesses 4) $(ARGS)

## Run the second tier alone. Its tests often wait, so three processes suit even two cores.
test-slow: $(DEV)/.all-ready
	$(PYTEST) --numprocesses $(or $(JOBS),3) -o testpaths=tests/slow $(ARGS)

## Run both tiers, one after the other.
test-all: test
	$(MAKE) test-slow

lint: $(DEV)/.ready
	$(DEV)/bin/ruff check
	$(DEV)/bin/ruff format --check
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports

format: $(DEV)/.ready
	$(DEV)/bin/ruff format
	$(DEV)/bin/ruff check --fix

## Write the contract from the code.
openapi: $(DEV)/.ready
	$(DEV)/bin/rednines openapi > openapi/openapi.json.new
	mv openapi/openapi.json.new openapi/openapi.json

## Check a deployment against the contract: make contract URL=https://… [KEY=…]
contract: $(DEV)/.all-ready
	$(DEV)/bin/python -m tests.slow.contract.deployment $(ARGS)

## Serve the contract's examples on port 4010, with no service. Prism's flags go in ARGS.
mock: openapi/node_modules/.package-lock.json
	@cd openapi && npm run --silent mock -- $(ARGS)

## Write a Postman collection, with a whole game in it, to build/.
postman: openapi/node_modules/.package-lock.json
	@cd openapi && npm run --silent postman -- ../build/rednines.postman_collection.json

## Pack the JavaScript SDK into build/, with types made from the contract.
sdk: openapi/node_modules/.package-lock.json
	@mkdir -p build
	cd service/rednines/web/sdk && npm pack --pack-destination "$(CURDIR)/build"

## Make a million plays amid killed processes, lost replies and Redis slot moves. See ARGS=--help.
soak: $(DEV)/.all-ready
	$(DEV)/bin/python -m tests.tools.soak $(ARGS)

## Measure what a play costs. ARGS=--help lists the choices.
bench: $(DEV)/.all-ready
	$(DEV)/bin/python -m tests.tools.bench $(ARGS)

## Play bots against each other, with no server. ARGS=--help lists the choices.
bots: $(DEV)/.ready
	$(DEV)/bin/python -m tests.tools.bots $(ARGS)

## Pin the dependencies of pyproject.toml again. ARGS=--upgrade upgrades them.
COMPILE = $(DEV)/bin/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make pins" $(ARGS) pyproject.toml
pins: $(DEV)/.all-ready
	$(COMPILE) --group all -o tests/requirements.txt
	$(COMPILE) --group dev -c tests/requirements.txt -o tests/fast/requirements.txt
	$(COMPILE) --extra fast --no-emit-package py-rattler -c tests/requirements.txt \
		-o deploy/requirements.txt

clean:
	rm -rf .venv build openapi/node_modules

openapi/node_modules/.package-lock.json: openapi/package-lock.json
	cd openapi && npm ci

$(RUN)/.ready: pyproject.toml tests/requirements.txt
	$(NEW_VENV)
	$(RUN)/bin/pip install --quiet -c tests/requirements.txt -e .
	$(RUN)/bin/$(C_PARSER)
	touch $@

$(DEV)/.ready: pyproject.toml tests/fast/requirements.txt
	$(NEW_VENV)
	$(DEV)/bin/pip install --quiet -r tests/fast/requirements.txt -e .
	$(DEV)/bin/$(C_PARSER)
	touch $@

$(DEV)/.all-ready: $(DEV)/.ready tests/requirements.txt
	$(DEV)/bin/pip install --quiet -r tests/requirements.txt
	touch $@
