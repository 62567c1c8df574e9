"""What came of a scenario: waits and their causes, as text, JSON and CSV."""
