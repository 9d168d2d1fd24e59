"""One probe for each runner. It instruments the runner's processes, and reads what they leave behind."""
