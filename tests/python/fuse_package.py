"""A pytest plugin that fuses every function of an installed package, for that package's own tests.

PYTHONPATH=tests/python pytest -p fuse_package --fuse scipy.stats --pyargs scipy.stats
"""

import gc
import types

import fusecast

_reports = []


def pytest_addoption(parser):
    parser.addoption("--fuse", action="append", default=[], metavar="PACKAGE")


def pytest_collection_finish(session):
    packages = tuple(session.config.getoption("fuse"))
    functions = [
        function
        for function in gc.get_objects()
        if type(function) is types.FunctionType and str(function.__module__).startswith(packages)
    ]
    assert functions, f"no function of {packages} has been imported"
    for function in functions:
        fused = fusecast.fuse(function)
        function.__code__ = fused.__code__
        _reports.append(fused.report)


def pytest_terminal_summary(terminalreporter):
    count = sum("fused" in map(str.strip, report().splitlines()) for report in _reports)
    terminalreporter.write_line(f"{count} of {len(_reports)} functions ran fused statements")
