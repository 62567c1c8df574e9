"""Submit files to job ads."""
