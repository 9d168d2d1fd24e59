"""What several gates must recognise alike."""

MARKDOWN = (".md", ".markdown")
# In .gitignore syntax.
TEST_FILES = ("*.test.*", "*.spec.*", "*.test-d.*", "*.bench.*", "*.t.sol", "conftest.py")
TEST_FOLDERS = ("test/", "tests/", "__tests__/", "__snapshots__/")
# pytest's names, which a module of helpers can have too.
PYTEST_FILES = ("test_*.py", "*_test.py")

# The header alone is not enough, since code that parses keys names it too. Between it and the key there can be the
# quotes of a string that is split over lines, and the fields of an old-style encrypted key.
PEM_KEY = r"""-----BEGIN [A-Z ]*PRIVATE KEY-----(?>(?:[\s"'+,]|\\[rn]|[\w-]+: [\w,-]+)+)[A-Za-z0-9+/]{40}"""
