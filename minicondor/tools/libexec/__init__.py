"""The programs in LIBEXEC, through which a parallel job's wrapper starts an MPI program."""
