"""A pytest plugin that starts coverage.py as it is loaded, in the controller and in each xdist worker.

From version 7.13, coverage.py has already started itself by then, and this does nothing.
"""

import coverage

coverage.process_startup()
