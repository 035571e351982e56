"""Checks on what the tests cover together, which only a run of a whole tier can make."""

import pytest

from rednines.api.problem_types import PROBLEM_TYPES
from tests.support import contract, manual

# Only a client on a real socket can cause these, so they are left to the second tier.
_CODES_OF_THE_SERVER = {"malformed_request", "request_timeout"}
_SEEN = {
    "codes": contract.codes_seen,
    "operations": contract.operations_seen,
    "samples": manual.taken,
}
# The key in pytest's cache under which the first tier records the manual's samples that it ran.
_FIRST_SAMPLES = "rednines/samples"


class WholeRun:
    """A pytest plugin. With `-m samples`, it checks only that the manual's samples were run."""

    def __init__(self, config, tier, is_whole):
        self._config, self._tier = config, tier
        filters = ("keyword", "ignore", "ignore_glob", "deselect", "collectonly", "lf")
        is_whole = is_whole and not any(config.getoption(name, None) for name in filters)
        self._has_every_test = is_whole and not config.option.markexpr
        self._has_every_sample = is_whole and config.option.markexpr in ("", "samples")
        self._skipped = []

    def pytest_runtest_logreport(self, report):
        if report.skipped:
            self._skipped.append(report)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        """Under pytest-xdist, the main process collects what each worker saw."""
        for name, seen in _SEEN.items():
            seen.update(getattr(node, "workeroutput", {}).get(name, ()))

    def pytest_sessionfinish(self, session):
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput.update({name: sorted(seen) for name, seen in _SEEN.items()})
        elif session.exitstatus == pytest.ExitCode.OK:
            gaps = self._gaps_of_fast() if self._tier == "fast" else self._gaps_of_slow()
            for what, missing in gaps:
                if missing:
                    print(f"\nFAILED: {what}: {', '.join(sorted(missing))}")
                    session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _gaps_of_fast(self):
        yield "the first tier may skip nothing", [report.nodeid for report in self._skipped]
        if self._has_every_sample:
            self._config.cache.set(_FIRST_SAMPLES, sorted(manual.taken))
        if self._has_every_test:
            codes = PROBLEM_TYPES.keys() - _CODES_OF_THE_SERVER
            yield "no test produced the problem codes", codes - contract.codes_seen
            unused = contract.OPERATIONS.keys() - contract.operations_seen
            yield "no test succeeded with the operations", unused

    def _gaps_of_slow(self):
        if self._has_every_test:
            yield "no test produced the problem codes", _CODES_OF_THE_SERVER - contract.codes_seen
        if self._has_every_sample:
            taken = manual.taken.union(self._config.cache.get(_FIRST_SAMPLES, ()))
            places = manual.neglected(manual.PAGES, taken)
            if places and any("samples" in report.keywords for report in self._skipped):
                print(f"\nNOT RUN: the samples at {', '.join(places)}")  # CI skips no test.
            else:
                yield f'run `make test` first, or test or mark "{manual.MARK}" the samples', places
