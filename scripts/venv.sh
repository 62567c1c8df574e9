# Sourced by the other scripts: makes .venv if need be, and puts it first on PATH.
# The caller sets $root, and $extras to what it needs installed.
venv=$root/.venv
if [ ! -x "$venv/bin/pip" ]; then
    for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11} ""; do
        [ -n "$python" ] || { echo "minicondor needs Python 3.11 or later; name it in PYTHON" >&2; exit 1; }
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then break; fi
    done
    "$python" -m venv "$venv"
fi
if ! cmp -s "$root/pyproject.toml" "$venv/installed-$extras"; then
    echo "Installing into $venv" >&2
    "$venv/bin/pip" install --editable "$root[$extras]" >"$venv/install.log" 2>&1 ||
        { cat "$venv/install.log" >&2; exit 1; }
    cp "$root/pyproject.toml" "$venv/installed-$extras"
fi
PATH=$venv/bin:$PATH
# Or each of the thousands of tools that the tests start would compile its modules anew.
unset PYTHONDONTWRITEBYTECODE
