"""The audits: they read sources, run nothing, and report findings by file and line."""
