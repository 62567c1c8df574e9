"""A DAG's options. `mc_submit_dag`, `condor_dagman` and `Submit.from_dag` share one table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from minicondor.config.reader import excerpt
from minicondor.config.spelling import did_you_mean
from minicondor.errors import UserError


@dataclass(slots=True)
class DagOptions:
    """None leaves an option to its knob."""

    dags: list[str] = field(default_factory=list)
    force: bool = False
    update_submit: bool = False
    no_submit: bool = False
    max_jobs: int | None = None
    max_idle: int | None = None
    max_pre: int | None = None
    max_post: int | None = None
    max_hold: int | None = None
    priority: int | None = None
    always_run_post: bool | None = None
    auto_rescue: int | None = None
    rescue_from: int = 0
    load_save: str = ""
    recover: bool = False
    use_dag_dir: bool = False
    config: str = ""
    batch_name: str = ""
    batch_id: str = ""
    append: list[str] = field(default_factory=list)
    insert_sub_file: str = ""
    outfile_dir: str = ""
    import_env: bool = False
    include_env: list[str] = field(default_factory=list)
    insert_env: list[str] = field(default_factory=list)
    notification: str = ""
    suppress_notification: bool | None = None
    dagman: str = ""
    lock_file: str = ""
    remote: str = ""


class Option(NamedTuple):
    spelling: str
    """As HTCondor writes it. `|` marks the shortest abbreviation."""
    attribute: str
    """Of DagOptions. An option with none changes nothing here."""
    value: str
    """A word for the value that follows the flag: N for a number, and none for a switch."""
    doc: str
    """With none, the option is for `condor_dagman` alone."""
    passed: bool = False
    """It goes into the DAGMan job's arguments."""
    sets: bool = True

    @property
    def name(self) -> str:
        return self.spelling.replace("|", "")


# fmt: off
OPTIONS = (
    Option("f|orce", "force", "", "overwrite an earlier run's files, and start afresh", True),
    Option("up|date_submit", "update_submit", "", "write the submit file anew, and go on", True),
    Option("no_s|ubmit", "no_submit", "", "only write the submit file"),
    Option("MaxJ|obs", "max_jobs", "N", "at most N nodes in the queue; 0 for no limit", True),
    Option("MaxI|dle", "max_idle", "N", "submit nothing while N jobs are idle", True),
    Option("MaxPr|e", "max_pre", "N", "at most N PRE scripts at once", True),
    Option("MaxPo|st", "max_post", "N", "at most N POST scripts at once", True),
    Option("MaxH|old", "max_hold", "N", "at most N HOLD scripts at once", True),
    Option("p|riority", "priority", "N", "add N to every node's priority", True),
    Option("Alw|aysRunPost", "always_run_post", "", "run POST even after a failed PRE", True),
    Option("DontAl|waysRunPost", "always_run_post", "", "do not", True, sets=False),
    Option("Au|toRescue", "auto_rescue", "N", "1 goes on from the newest rescue file, 0 not", True),
    Option("DoRes|cueFrom", "rescue_from", "N", "go on from rescue file N", True),
    Option("lo|ad_save", "load_save", "FILE", "go on from a save point", True),
    Option("DoRec|overy", "recover", "", "go on from the nodes' event log", True),
    Option("Us|eDagDir", "use_dag_dir", "", "count each DAG's paths from its own folder", True),
    Option("con|fig", "config", "FILE", "more knobs for this DAG"),
    Option("ba|tch-name", "batch_name", "NAME", "name the DAG's jobs, for mc_q"),
    Option("batch-i|d", "batch_id", "ID", "set the jobs' JobBatchId"),
    Option("a|ppend", "append", "LINE", "add a line to the submit file"),
    Option("insert_s|ub_file", "insert_sub_file", "FILE", "add a file's lines to it"),
    Option("o|utfile_dir", "outfile_dir", "FOLDER", "where .dagman.out goes", True),
    Option("im|port_env", "import_env", "", "give DAGMan the whole environment", True),
    Option("inc|lude_env", "include_env", "NAMES", "give it these variables too", True),
    Option("insert_e|nv", "insert_env", "NAME=VALUE", "set variables for it", True),
    Option("not|ification", "notification", "WHEN", "the DAGMan job's notification"),
    Option("sup|press_notification", "suppress_notification", "", "no mail for nodes", True),
    Option("dont_s|uppress_notification", "suppress_notification", "", "as nodes ask", True,
           sets=False),
    Option("Dag|", "dags", "FILE", ""),
    Option("dagm|an", "dagman", "PROGRAM", "run this in place of condor_dagman", True),
    Option("r|emote", "remote", "SCHEDD", "the schedd to submit to"),
    Option("Lock|file", "lock_file", "FILE", ""),
    Option("de|bug", "", "N", "changes nothing, as .dagman.out has one level of detail"),
    Option("v|erbose", "", "", "changes nothing"),
    Option("Al|lowVersionMismatch", "", "", "changes nothing, as there is one version"),
    Option("do_r|ecurse", "", "", "changes nothing: a sub-DAG is read when its node is ready"),
    Option("no_r|ecurse", "", "", "changes nothing"),
    Option("Sub|mitMethod", "", "N", "changes nothing, as DAGMan submits nodes itself"),
    Option("schedd-a|ddress-file", "", "FILE", "changes nothing: name the schedd with -remote"),
    Option("schedd-d|aemon-ad-file", "", "FILE", "changes nothing"),
    Option("Csd|Version", "", "TEXT", ""),
    Option("AllowL|ogError", "", "", ""),
    Option("NoE|ventChecks", "", "", ""),
)
# fmt: on

_KEYS = {
    "postrun": "AlwaysRunPost",
    "configfile": "config",
    "appendlines": "append",
    "appendfile": "insert_sub_file",
    "getfromenv": "include_env",
    "addtoenv": "insert_env",
    "savefile": "load_save",
    "dagmanpath": "dagman",
    "remoteschedd": "remote",
    "recurse": "do_recurse",
    "debuglevel": "debug",
    "dagfiles": "dag",
}
"""The other names that the Python bindings have for some."""


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _find(typed: str) -> Option:
    plain = _plain(typed)
    for option in OPTIONS:
        shortest = _plain(option.spelling.partition("|")[0])
        if plain.startswith(shortest) and _plain(option.name).startswith(plain):
            return option
    hint = did_you_mean(typed, [f"-{option.name}" for option in OPTIONS])
    raise UserError(f"a DAG has no option {excerpt(typed)}.{hint} See mc_submit_dag -help.")


def _set(options: DagOptions, option: Option, value: str | bool) -> None:
    stored: object = value
    if option.value == "N":
        digits = str(value).removeprefix("-") if option.attribute == "priority" else str(value)
        if not (digits.isascii() and digits.isdigit() and len(digits) < 10):
            raise UserError(f"-{option.name} needs a whole number, not {excerpt(str(value))}")
        stored = int(value)
    elif isinstance(value, str) and option.attribute != "append" and "\n" in value:
        raise UserError(f"the value of -{option.name} cannot have a line break")
    if not option.attribute:
        return
    if isinstance(values := getattr(options, option.attribute), list):
        values.append(stored)
    else:
        setattr(options, option.attribute, stored)


def from_words(words: Sequence[str]) -> DagOptions:
    """Flags are in any case, and any other word is a DAG file."""
    options, rest = DagOptions(), iter(words)
    for word in rest:
        if not word.startswith("-"):
            _set(options, _find("dag"), word)
            continue
        option = _find(word)
        value = next(rest, None) if option.value else option.sets
        if value is None:
            raise UserError(f"-{option.name} must be followed by {option.value}")
        _set(options, option, value)
    return options


def from_job_arguments(words: Sequence[str]) -> DagOptions:
    """The DAGMan job's arguments. As for any HTCondor daemon, a few of its own come first."""
    words = list(words)
    while words and words[0] in ("-f", "-t", "-p", "-l"):
        del words[: 2 if words[0] in ("-p", "-l") else 1]
    return from_words(words)


def from_mapping(dag: str, given: Mapping[str, object]) -> DagOptions:
    """The options of `Submit.from_dag`."""
    options = from_words(["-dag", dag])
    for key, value in given.items():
        option = _find(_KEYS.get(_plain(key), key))
        if not option.value:
            is_on = str(value).lower() not in ("false", "0", "", "none")
            _set(options, option, is_on == option.sets)
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            _set(options, option, str(int(each) if isinstance(each, bool) else each))
    return options


def job_arguments(options: DagOptions) -> Iterator[str]:
    yield from ("-p", "0", "-f", "-l", ".", "-Lockfile", f"{options.dags[0]}.lock")
    for dag in options.dags:
        yield from ("-Dag", dag)
    defaults = DagOptions()
    for option in OPTIONS:
        value = getattr(options, option.attribute) if option.passed else None
        if value is None or value == getattr(defaults, option.attribute):
            continue
        if option.value:
            for each in value if isinstance(value, list) else [value]:
                yield from (f"-{option.name}", str(each))
        elif value == option.sets:
            yield f"-{option.name}"


def inherited(options: DagOptions, dag: str, priority: int, *, is_retry: bool) -> DagOptions:
    """The options of a sub-DAG. A retry goes on from its rescue file, even under -force."""
    return DagOptions(
        [dag],
        force=options.force and not is_retry,
        update_submit=True,
        priority=priority or None,
        always_run_post=options.always_run_post,
        auto_rescue=options.auto_rescue,
        use_dag_dir=options.use_dag_dir,
        outfile_dir=options.outfile_dir,
        import_env=options.import_env,
        include_env=options.include_env,
        insert_env=options.insert_env,
        suppress_notification=options.suppress_notification,
        dagman=options.dagman,
    )
