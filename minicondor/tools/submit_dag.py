"""mc_submit_dag: checks a DAG, and queues the DAGMan job that will see it through."""

from minicondor.client.session import Session
from minicondor.dag.options import OPTIONS, from_words
from minicondor.dag.paths import DagPaths
from minicondor.dag.submit_file import prepare
from minicondor.errors import UserError
from minicondor.streams import printable_lines, warn

from . import submit
from .options import Command, Flag

COMMAND = Command(
    "mc_submit_dag",
    "[FLAGS] FILE...",
    "Check a DAG, write the submit file of its DAGMan job, and queue that job.\n"
    "Flags may be in any case. Several files run as one DAG.",
    [Flag(option.spelling, option.value, option.doc) for option in OPTIONS if option.doc],
    version="vers|ion",
)
_RULE = "-" * 71


def main(arguments: list[str], session: Session) -> int:
    asked = [word for word in arguments if word.lower().lstrip("-") in ("h", "help", "version")]
    if asked and asked[0].startswith("-"):
        COMMAND.parse([asked[0].lower()])
        return 0
    options = from_words(arguments)
    if not options.dags:
        raise UserError("name a DAG file. See mc_submit_dag -help.")
    name, _, rescue, warnings = prepare(options, session, session.files)
    for warning in warnings:
        warn(warning)
    if rescue:
        print(f"Running rescue DAG {rescue}")
    paths = DagPaths(session.cwd, options)
    files = {
        "File for submitting this DAG to HTCondor": name,
        "Log of DAGMan debugging messages": paths.debug_log,
        "Log of HTCondor library output": paths.beside("lib.out"),
        "Log of HTCondor library error messages": paths.beside("lib.err"),
        "Log of the life of condor_dagman itself": paths.beside("dagman.log"),
    }
    listing = (f"{what:<51}: {file}\n" for what, file in files.items())
    print(printable_lines(f"\n{_RULE}\n{''.join(listing)}"))
    if options.no_submit:
        print("-no_submit given, not submitting DAG to HTCondor. You can do this with:")
        print(printable_lines(f'"condor_submit {name}"'))
    else:
        try:
            submit.main(
                ["-file", name, *(["-name", options.remote] if options.remote else [])], session
            )
        except UserError:
            # Or else the next try would be refused as a second submit.
            session.files.remove(paths.absolute(name))
            raise
    print(_RULE)
    return 0
