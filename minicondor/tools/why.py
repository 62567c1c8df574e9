"""mc_why: says why a job is idle, and what would let it start."""

from minicondor.errors import UserError
from minicondor.why import own_pool

from .choice import job_id
from .options import Command, Flag
from .session import Session

COMMAND = Command(
    "mc_why",
    "[FLAGS] CLUSTER[.PROC]",
    "Say why a job is idle, and what would let it start.",
    [Flag("js|on", "", "print the answer as a JSON object")],
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if options is None:
        return 0
    job = job_id(options.positionals[0]) if len(options.positionals) == 1 else None
    if job is None:
        raise UserError("name one job, such as 12.0")
    answer = own_pool.why(session, job)
    if "json" in options:
        import json

        print(json.dumps(answer.data(), indent=2))
    else:
        print(answer.text())
    return 0
