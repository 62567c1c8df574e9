"""Look-alikes of HTCondor's Python bindings: `htcondor2`, `classad2`, `htcondor` and `classad`."""
