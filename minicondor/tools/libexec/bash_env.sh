# Read by each bash script of a gang. A login shell may have reset PATH, which on HTCondor still
# leaves it the tools, in /usr/bin.
case :$PATH: in
    *:"$_CONDOR_BIN":*) ;;
    *) shopt -q login_shell && PATH=$_CONDOR_BIN:$PATH || true ;;
esac
