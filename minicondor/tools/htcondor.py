"""mc_htcondor: HTCondor's `htcondor NOUN VERB` command.

As there, what it says about a job goes to standard error, and only data to standard output.
"""

from importlib import import_module

from minicondor.client.session import Session
from minicondor.errors import UserError

_NOUNS = {
    "job": ("submit", "status", "out", "err", "log", "resources"),
    "dag": ("submit", "status"),
    "eventlog": ("read", "follow"),
}
_LACKING = ("jobset", "credential", "annex", "server", "ap", "ep", "cm", "ocu")
_VERBOSITY = ("-v", "-vv", "-q", "-qq")


def main(arguments: list[str], session: Session) -> int:
    words = (word for word in arguments if word not in _VERBOSITY)
    noun, verb = next(words, ""), next(words, "")
    if noun in _LACKING:
        raise UserError(
            f"`htcondor {noun}` needs real HTCondor. The nouns here: {', '.join(_NOUNS)}"
        )
    if {noun, verb} & {"-h", "-help", "--help"}:
        print("Usage: mc_htcondor NOUN VERB [ARGUMENTS]\n\nEach verb has its own -help.\n")
        for name, verbs in _NOUNS.items():
            print(f"  {name:10}{', '.join(verbs)}")
        return 0
    if noun not in _NOUNS:
        raise UserError(f"htcondor needs one of the nouns {', '.join(_NOUNS)}. See htcondor -h.")
    if verb not in _NOUNS[noun]:
        raise UserError(f"htcondor {noun} needs one of the verbs {', '.join(_NOUNS[noun])}")
    status: int = import_module(f"{__name__}_{noun}").main(verb, list(words), session)
    return status
