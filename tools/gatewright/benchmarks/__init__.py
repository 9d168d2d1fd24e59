"""The speed tables. Each area is a module with `def rows(folder: Path) -> Iterator[Row]`, or a package of such."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for `support`, and the tests' endpoints
