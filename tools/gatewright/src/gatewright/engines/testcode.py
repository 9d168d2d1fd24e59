"""Which paths are tests, in .gitignore syntax, for every gate that must tell them from shipped code."""

TEST_FILES = ("*.test.*", "*.spec.*", "*.test-d.*", "*.bench.*", "*.t.sol", "conftest.py")
TEST_FOLDERS = ("test/", "tests/", "__tests__/", "__snapshots__/")
# pytest's names, which a module of helpers can have too.
PYTEST_FILES = ("test_*.py", "*_test.py")
TESTS = (*TEST_FOLDERS, *TEST_FILES, *PYTEST_FILES)
