"""What every command costs on the example, and how that grows up to ten times a large real project.

Each module with `rows` is a part, and can be run alone: `nox -s bench -- scale.tests`. Every command is timed once.
"""
