"""Importing slow libraries once, in a warm parent, for every worker that needs them."""

import os
import sys
import tempfile
from contextlib import suppress
from importlib import import_module

from grader.sandbox.isolation import Preload


def preload(order: Preload, temporary: str) -> None:
    os.environ["MPLCONFIGDIR"] = os.fsdecode(order.cache)
    # If it cannot write there, matplotlib makes a folder that it would never get to remove.
    with tempfile.TemporaryDirectory(prefix="grader-", dir=temporary) as tempfile.tempdir:
        for name in order.libraries:
            with suppress(Exception):  # The worker's own import will say what is wrong.
                import_module(name)
    tempfile.tempdir = None
    if fonts := sys.modules.get("matplotlib.font_manager"):
        # A worker cannot read the system's fonts, so it must fall back on matplotlib's own.
        own, manager = sys.modules["matplotlib"].get_data_path(), fonts.fontManager
        manager.ttflist = [font for font in manager.ttflist if font.fname.startswith(own)]
