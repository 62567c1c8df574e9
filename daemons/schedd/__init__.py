"""The schedd: owns the job queue, the history, claims and event logs."""
