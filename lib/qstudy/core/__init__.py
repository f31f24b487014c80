"""What every other package shares: files, records, limits, progress and threads."""
