"""Starts a worker. Python puts this folder first on its path, so `pulp_dsp_test` and `plptest` are ours."""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("crosscheck needs Python 3.9 or later")

from xc.worker import main

main()
