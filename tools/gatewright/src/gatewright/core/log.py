"""Progress for the person waiting. Lower layers log here; only the faces print."""

import logging

log = logging.getLogger("gatewright")
