"""Where an Open MPI 5 command line puts its ranks."""

import pytest

from minicondor.errors import UserError
from minicondor.tools.libexec.mpirun_line import Line, host_of


def places(words, ranks):
    line = Line(words.split(), {})
    hosts = line.hosts()
    positions = (host_of(rank, ranks, list(hosts.values()), line.by_node) for rank in range(ranks))
    return "".join(list(hosts)[position] for position in positions)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--host a:2,b:2 ./p", "aabb"),
        ("-H a,b,a ./p --host c", "aab"),
        ("--host a:2,b:2 --map-by node ./p", "abab"),
        ("--host a:4,b:4 -N 1 ./p", "ab"),
        ("--host a:4,b:4 --map-by ppr:2:node ./p", "aabb"),
        ("--host a:4,b:2 --map-by slot:PE=2 ./p", "aab"),
        ("--mca pml ob1 --oversubscribe --host=a,b ./p", "aaabb"),
    ],
)
def test_each_rank_has_its_host(words, expected):
    assert places(words, len(expected)) == expected


@pytest.mark.parametrize(
    "text", ["a slots=2\nb slots=1\n", "# hosts\r\na\r\n\r\na\r\nb # last", "a  slots = 2\nb\n"]
)
def test_a_host_file_as_people_write_it(text, tmp_path):
    (tmp_path / "hosts").write_bytes(text.encode())
    assert places(f"-hostfile {tmp_path}/hosts ./p", 3) == "aab"


def test_the_local_line_keeps_all_but_the_placing():
    line = Line(["-v", "-n", "3", "--host", "a,b", "--bind-to", "core", "-x", "A", "./p", "-v"], {})
    assert " ".join(line.made_local(3)) == "--host localhost:3 --bind-to none -n 3 -x A ./p -v"


@pytest.mark.parametrize("words", ["--rankfile f ./p", "--host a ./p : --host b ./q"])
def test_a_placing_that_cannot_be_followed_is_refused(words):
    with pytest.raises(UserError, match="one list of hosts"):
        Line(words.split(), {}).made_local(2)
