"""The config language and the table of knobs."""
