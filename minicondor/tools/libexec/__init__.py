"""The programs in LIBEXEC, which transfer URLs and start a parallel job's MPI program."""
