"""What a job finds in its sandbox: files, a command and an environment. Nothing here does I/O."""
