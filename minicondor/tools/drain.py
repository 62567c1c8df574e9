"""mc_drain: has a machine start no more jobs, and get rid of those that it has."""

from minicondor.classad import Expr
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.protocol import draining
from minicondor.protocol.draining import CancelDrain, Drain

from . import locate, targets
from .choice import expression
from .options import DEBUG, Command, Flag, Options

COMMAND = Command(
    "mc_drain",
    "[FLAGS] MACHINE",
    "Drain a machine. It stays drained until -cancel, unless a flag says what follows.",
    [
        Flag("ca|ncel", "", "stop draining; jobs that are retiring go on"),
        Flag("g|raceful", "", "give jobs their retirement time: the default"),
        Flag("q|uick", "", "give jobs only their time to exit"),
        Flag("f|ast", "", "kill jobs at once"),
        Flag("rea|son", "TEXT", "the slots' DrainReason"),
        Flag("resu|me-on-completion", "", "take jobs again once the machine is empty"),
        Flag("e|xit-on-completion", "", "switch the startd off once the machine is empty"),
        Flag("req|uest-id", "ID", "with -cancel, only the drain with this DrainingRequestId"),
        Flag("ch|eck", "EXPR", "do nothing unless EXPR is true of every slot"),
        Flag("s|tart", "EXPR", "meanwhile, start the jobs for which EXPR is true"),
        locate.POOL,
        DEBUG,
    ],
)

_THEN = {"resume-on-completion": draining.RESUME, "exit-on-completion": draining.EXIT}


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if len(options.positionals) != 1:
        raise UserError("must specify one target machine")
    [machine] = options.positionals
    [target] = targets.find("startd", options, session)
    if len(target.daemons) > 1 and "startd" not in target.daemons:
        raise UserError(f"{machine} has several startds; name one as `mc_status -af Name` does")
    startd = min(target.daemons)
    if "cancel" in options:
        session.call_at(startd, CancelDrain(options.value("request-id") or ""))
        print(f"Sent request to cancel draining on {machine}")
        return 0
    speed = options.last(draining.GRACEFUL, draining.QUICK, draining.FAST) or draining.GRACEFUL
    then = _THEN.get(options.last(*_THEN) or "", draining.STAY)
    reason = options.value("reason") or f"by {session.user}"
    start = _expression(options, "start") if speed == draining.GRACEFUL else None
    session.call_at(startd, Drain(speed, reason, then, _expression(options, "check"), start))
    print(f"Sent request to drain the startd of {machine}.")
    return 0


def _expression(options: Options, flag: str) -> Expr | None:
    text = options.value(flag)
    return None if text is None else expression(flag, text)
