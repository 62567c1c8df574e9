"""`Submit`: a submit file as a mapping, and its way back to text for the submit language."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, ClassVar, Self

from minicondor.config.conditions import Conditions
from minicondor.config.dumps import assignment
from minicondor.config.macros import NAME, Definition, Macros
from minicondor.config.reader import Reader
from minicondor.config.source import BLANKS, Place, Source
from minicondor.errors import UserError
from minicondor.protocol.queue import Cluster
from minicondor.submit import Extras, items, read_submit_file
from minicondor.submit.reading import QUEUE

from .ads import ClassAd
from .errors import HTCondorException, log, raising, require, would_raise
from .lacking import lack_methods
from .settings import BindingsSession

Item = str | Mapping[str, str]

_PLACE = Place("the submit description")
_PYTHON_BINDINGS = 2
_FIRST_JOB = {"cluster": "1", "clusterid": "1"} | dict.fromkeys(
    ("process", "procid", "step", "row", "itemindex"), "0"
)


def _command(key: object) -> str:
    if not isinstance(key, str):
        raise TypeError(f"a submit command's name must be a string, not {key!r}")
    return f"MY.{key[1:]}" if key.startswith("+") else key


def _checked(key: object) -> str:
    if not re.fullmatch(f"{NAME}+", name := _command(key)):
        raise ValueError(f"{key!r} is no name for a submit command: use letters, digits and `_`")
    return name


class _QueueReached(Exception):
    pass


class _DescriptionReader(Reader):
    """Reads a submit description up to its first `queue` statement, as HTCondor's bindings do."""

    def __init__(self, table: dict[str, Definition]) -> None:
        macros = Macros(self._first_job, os.environ, seed="", table=table)
        super().__init__(macros, os.getcwd(), [])
        self.queue = ""

    @staticmethod
    def _first_job(key: str) -> Definition | None:
        return Definition(key, _FIRST_JOB[key], _PLACE) if key in _FIRST_JOB else None

    def assign(self, name: str, value: str, place: Place) -> None:
        self.macros.define(_command(name), value, place)

    def use(self, category: str, choices: str, place: Place) -> None:
        raise UserError("minicondor's Python bindings lack `use`: give the file to condor_submit")

    def other(self, line: str, place: Place, source: Source, conditions: Conditions) -> None:
        if not (match := QUEUE.fullmatch(line)):
            raise UserError(f"{line[:80]!r} is not `name = value` or a `queue` statement")
        self.queue = match[1] or ""
        if self.queue.count("(") > self.queue.count(")"):
            rows = takewhile(lambda row: not row.startswith(")"), (row for _, row in source))
            self.queue = "\n".join([self.queue, *rows, ")"])
        if next(source, None):
            self.warnings.append(f"{place}: the bindings ignore all that follows this `queue`")
        raise _QueueReached


class Submit(MutableMapping[str, str]):
    _value_error: ClassVar[type[Exception]] = ValueError
    _submit_error: ClassVar[type[Exception]] = HTCondorException
    _pickle_error: ClassVar[type[Exception]] = TypeError

    def __init__(
        self,
        input: Mapping[str, object] | str | None = None,
        queue: str | None = None,
        **kwargs: str,
    ) -> None:
        self._table: dict[str, Definition] = {}
        self._queue = ""
        self._method = _PYTHON_BINDINGS
        if isinstance(input, str):
            self._read(input)
        elif isinstance(input, Mapping):
            if not isinstance(input, dict) and type(self) is Submit:
                would_raise(TypeError, "a Submit is made from a dict or a string")
            for key, value in input.items():
                self[key] = self._from_dict(key, value)
        elif input is not None:
            raise TypeError(f"a Submit is made from a dict or a string, not {input!r}")
        self.update(kwargs)
        if queue is not None:
            self.setQArgs(queue)

    def _with(self, queue: str | None) -> Self:
        """A copy with another `queue` statement."""
        copy = type(self)(queue=queue)
        copy._table, copy._method = dict(self._table), self._method
        return copy

    def __getstate__(self) -> object:
        would_raise(self._pickle_error, "a Submit cannot be pickled or copied: use its text")
        return vars(self)

    def _read(self, text: str) -> None:
        reader = _DescriptionReader(self._table)
        with raising(self._value_error), suppress(_QueueReached):
            reader.read(_PLACE.source, text)
        self._queue = reader.queue
        for warning in reader.warnings:
            log.warning(warning)

    def _from_dict(self, key: str, value: object) -> str:
        if _command(key).lower() == "queue":
            raise ValueError("a dict cannot hold the `queue` statement: pass count to submit()")
        if isinstance(value, ClassAd):
            return repr(value)
        if not isinstance(value, str | int | float | os.PathLike):
            raise TypeError(f"the value of {key} must be a string, not {value!r}")
        if "\n" in (text := str(value).strip(BLANKS)):
            raise ValueError(f"the value of {key} has more than one line")
        return text

    def __getitem__(self, key: str) -> str:
        if found := self._table.get(_command(key).lower()):
            return found.raw
        raise KeyError(key)

    def __setitem__(self, key: str, value: str) -> None:
        if not isinstance(value, str):
            raise TypeError(f"the value of {key} must be a string, not {value!r}")
        with raising(self._value_error):
            _DescriptionReader(self._table).assign(_checked(key), value, _PLACE)

    def __delitem__(self, key: str) -> None:
        raise NotImplementedError(f"as in HTCondor, {key} cannot be deleted: set it to ''")

    def __iter__(self) -> Iterator[str]:
        return iter([found.name for found in self._table.values()])

    def __len__(self) -> int:
        return len(self._table)

    def _lines(self) -> str:
        return "".join(f"{assignment(name, raw)}\n" for name, raw in self.items())

    def __str__(self) -> str:
        return self._lines() + f"queue {self._queue}".rstrip() + "\n"

    def __repr__(self) -> str:
        return f"Submit({self})"

    def expand(self, attr: str) -> str:
        with raising(self._value_error):
            return _DescriptionReader(self._table).macros.expand(self[attr])

    def getQArgs(self) -> str:
        return self._queue.partition("\n")[0]

    def setQArgs(self, args: str) -> None:
        require(args, str, "a queue statement")
        statement = QUEUE.fullmatch(args.strip())
        self._queue = (statement[1] or "") if statement else args.strip()

    def getSubmitMethod(self) -> int:
        return self._method

    def setSubmitMethod(self, method_value: int = -1, allow_reserved_values: bool = False) -> None:
        if 0 <= method_value < 100 and not allow_reserved_values:
            raise self._value_error(
                f"the submit method {method_value} is reserved: use 100 or more"
            )
        self._method = method_value

    @classmethod
    def from_dag(cls, filename: str, options: Mapping[str, object] | None = None) -> Self:
        """Check a DAG, write its .condor.sub file, and return that as a Submit."""
        from minicondor.dag.options import from_mapping
        from minicondor.dag.submit_file import prepare

        require(options or {}, Mapping, "options")
        session = BindingsSession()
        with raising(cls._submit_error):
            given = from_mapping(os.fspath(filename), options or {})
            # The caller may yet write the nodes' files, before it submits.
            given.no_submit = True
            prepared = prepare(given, session, session.files)
        for warning in prepared.warnings:
            log.warning(warning)
        return cls(prepared.text)

    @staticmethod
    def from_dag_options() -> None:
        from minicondor.dag.options import OPTIONS

        for option in (option for option in OPTIONS if option.doc):
            kind = {"": "bool", "N": "int"}.get(option.value, "str")
            print(f"{option.name:<28}{kind:<6}{option.doc}")

    def issue_credentials(self) -> None:
        """Do nothing and return None, as HTCondor does when a job needs no credentials."""

    def _statement(self, qargs: str) -> items.Queue:
        reader = _DescriptionReader(self._table)
        with raising(self._value_error):
            source = Source(_PLACE.source, qargs, reader.warnings)
            first = reader.macros.expand(next(source, (_PLACE, ""))[1]).strip()
            return items.parse_queue(first, _PLACE, source, reader, str)

    def itemdata(self, qargs: str | None = None) -> Iterator[Item] | None:
        _, names, rows, _ = self._statement(self._queue if qargs is None else qargs)
        values = (items.fields(row, len(names)) for _, (_, row) in rows)
        return (dict(zip(names, each, strict=False)) for each in values) if names else None

    def _cluster(
        self, new_cluster: Callable[[], int], count: int, itemdata: Iterable[Item] | None
    ) -> Cluster:
        """Make the cluster's ads. Where `count` is 0 or `itemdata` None, `queue` supplies it."""
        if count < 0:
            raise self._value_error(f"count is {count}, but cannot be negative")
        queue, rows = self._queue, ""
        if count or itemdata is not None:
            queue = str(count or self._statement(queue).repeats)
            if (itemdata := Submit.itemdata(self) if itemdata is None else itemdata) is not None:
                names, rows = _item_rows(itemdata)
                queue += f" {','.join(names)} from -"
        method = [f"MY.JobSubmitMethod = {self._method:d}"]
        extras = Extras(method, (), queue, lambda: rows, checks_executable=False)
        with raising(self._submit_error):
            clusters, warnings = read_submit_file(
                self._lines(), None, BindingsSession(), new_cluster, extras
            )
        if not clusters:
            raise self._value_error("no job to submit: the count is 0, or there are no items")
        for warning in warnings:
            log.warning(warning)
        if self._method < 0:
            del clusters[0].ad["JobSubmitMethod"]
        return clusters[0]


lack_methods(Submit, "jobs procs")


def _item_rows(itemdata: Iterable[Item]) -> tuple[list[str], str]:
    """The variables, which the first item names, and a line of their values for each item."""
    rows = [{"Item": item} if isinstance(item, str) else item for item in itemdata]
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError("each item must be a string or a dict")
    names = list(rows[0]) if rows else ["Item"]
    lines = ("\x1f".join(_field(name, row.get(name, "")) for name in names) for row in rows)
    return list(map(_checked, names)), "\n".join(lines)


def _field(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"the item data for {name} must be a string, not {value!r}")
    if "\n" in value or "\x1f" in value:
        raise ValueError(f"the item data for {name} holds a line break or separator: {value!r}")
    # `$()` expands to nothing, and keeps a line from looking blank or like a comment.
    return "$()" + value if value.strip()[:1] in ("", "#") else value


@dataclass(frozen=True, repr=False)
class SubmitResult:
    _made: Cluster
    _ad_class: type[ClassAd]

    def cluster(self) -> int:
        return self._made.number

    def clusterad(self) -> Any:
        return self._ad_class._of(self._made.ad.copy())

    def first_proc(self) -> int:
        return 0

    def num_procs(self) -> int:
        return len(self._made.procs)

    def __int__(self) -> int:
        return self.cluster()

    def __str__(self) -> str:
        heading = f"Submitted {self.num_procs()} jobs into cluster {self.cluster()},0 :"
        return f"{heading}\n{self.clusterad()}"

    def __repr__(self) -> str:
        return (
            f"SubmitResult(cluster={self.cluster()}, first_proc=0, "
            f"num_procs={self.num_procs()}, clusterad={self.clusterad()})"
        )
