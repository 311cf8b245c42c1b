"""`pytest --grade FILE`: one item for each check. Without the option, nothing more is loaded."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("gradient-grader").addoption
    add("--grade", action="append", metavar="PATH", help="a submission to grade, check by check")
    add("--grade-rubric", metavar="NAME|PATH", help="the rubric to grade it by")
    add("--grade-with", action="append", metavar="HELPER.py", help="a module that it imports")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("grade"):
        from grader.pytest_items import GradePlugin

        config.pluginmanager.register(GradePlugin(config))
