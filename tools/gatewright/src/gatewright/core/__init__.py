"""What Gatewright knows: configuration, the workspace, git, processes and tools."""
