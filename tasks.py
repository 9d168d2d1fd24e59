"""Invoke answers "do this, with these flags". `invoke --list` shows the tasks.

Add your own below: write an `@invoke.task` and pass it to `ns.add_task`.
"""

import gatewright

ns = gatewright.namespace()
