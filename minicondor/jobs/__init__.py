"""What submit, the daemons and the tools all know about a job."""
