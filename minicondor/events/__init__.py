"""What daemons report of their work: typed records, and the log lines that render them."""
