"""What several gates must recognise alike."""

MARKDOWN = (".md", ".markdown")

# The header alone is not enough, since code that parses keys names it too. Between it and the key there can be the
# quotes of a string that is split over lines, and the fields of an old-style encrypted key.
PEM_KEY = r"""-----BEGIN [A-Z ]*PRIVATE KEY-----(?>(?:[\s"'+,]|\\[rn]|[\w-]+: [\w,-]+)+)[A-Za-z0-9+/]{40}"""
