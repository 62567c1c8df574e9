"""Files at URLs, against a server of the test's own on loopback, and file transfer plugins."""

import http.server
import threading

import pytest
from helpers import alive, eventually, script

from minicondor import SyncPool

ONE_FILE_PLUGIN = """
    [ "$1" = -classad ] && { echo 'SupportedMethods = "Echo,slow"'; exit; }
    case $1 in
        echo://*) echo "$1" >"$2" ;;
        slow://*) echo $$ >"${1#slow://}"; exec sleep 1000 ;;
    esac
"""


class Store(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/moved":
            self.answer(302, Location="/in.txt")
        elif self.path == "/cut":
            self.answer(200, b"part", length=99)
        else:
            body = self.server.files.get(self.path)
            self.answer(404 if body is None else 200, body or b"")

    def do_PUT(self):
        self.server.files[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(403 if "locked" in self.path else 201)

    def answer(self, status, body=b"", length=0, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture(scope="module")
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        server.files = {"/in.txt": b"stored\n", "/a/b.txt?key=x/y": b"signed\n"}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    plugin = script(tmp_path_factory.mktemp("plugins") / "one_file", ONE_FILE_PLUGIN)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        with SyncPool.live(
            config=f"FILETRANSFER_PLUGINS = $(FILETRANSFER_PLUGINS) {plugin}"
        ) as pool:
            yield pool


@pytest.fixture
def submit(pool, tmp_path):
    def submit(lines, body="true"):
        return pool.submit(f"""
            executable = {script(tmp_path / "job.sh", body)}
            initialdir = {tmp_path}
            should_transfer_files = yes
            output = out
            {lines}
            queue
        """)[0]

    return submit


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_inputs_are_named_after_their_urls_and_do_not_come_back(pool, submit, server, tmp_path):
    (tmp_path / "a b").write_text("local\n")
    urls = f"{server.url}/a/b.txt?key=x/y, {server.url}/moved, file://{tmp_path}/a%20b, echo://e"
    lines = f"transfer_input_files = {urls}\ninput = {server.url}/in.txt"
    pool.wait(submit(lines, "cat - b.txt moved a%20b e"))
    assert (tmp_path / "out").read_text() == "stored\nsigned\nstored\nlocal\necho://e\n"
    assert names(tmp_path) == ["a b", "job.sh", "out"]


def test_output_destination_takes_all_but_the_streams(pool, submit, server, tmp_path):
    pool.wait(submit(f"output_destination = {server.url}/up", "echo 1 >'a b'; : >none; echo said"))
    assert (server.files["/up/a%20b"], server.files["/up/none"]) == (b"1\n", b"")
    assert names(tmp_path) == ["job.sh", "out"]
    assert (tmp_path / "out").read_text() == "said\n"


def test_a_remap_sends_one_file_to_a_url(pool, submit, tmp_path):
    pool.wait(submit(f'transfer_output_remaps = "a = file://{tmp_path}/renamed"', "touch a b"))
    assert names(tmp_path) == ["b", "job.sh", "out", "renamed"]


@pytest.mark.parametrize(
    ("lines", "code", "reason"),
    [
        ("transfer_input_files = URL/in.txt, URL/absent", 13, "404 ( URL file = URL/absent )"),
        ("transfer_input_files = URL/cut", 13, "got only 4 out of 99 bytes"),
        ("transfer_input_files = file://here/a", 13, "needs three slashes"),
        ("transfer_input_files = token+URL/in.txt", 13, "minicondor has no credentials"),
        ("transfer_output_files = a\noutput_destination = URL/locked", 12, "error: 403"),
        ("transfer_output_files = d\noutput_destination = URL", 12, "Only a plain file"),
        ("transfer_output_files = absent\noutput_destination = URL", 12, "No such file"),
        ("error = URL/err", 12, "cannot go to a URL"),
    ],
)
def test_a_failure_holds_the_job(pool, submit, server, lines, code, reason):
    job = pool.wait(submit(lines.replace("URL", server.url), "touch a; mkdir d"), "held")
    assert job["HoldReasonCode"] == code
    assert reason.replace("URL/", f"{server.url}/") in job["HoldReason"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("true", "the plugin own answered for 0 of 1 files"),
        ("echo no token >&2; exit 3", "the plugin own exited with 3: no token"),
        ("""echo '[ TransferSuccess = false; TransferError = "bare" ]' >"$4" """, "Details: bare"),
    ],
)
def test_a_jobs_own_plugin_must_report_success(pool, submit, tmp_path, body, reason):
    script(tmp_path / "own", body).chmod(0o644)
    job = submit("transfer_plugins = a,mine = own\ntransfer_input_files = mine://x")
    assert reason in pool.wait(job, "held")["HoldReason"]


def test_a_jobs_own_plugin_beats_the_pools_and_reads_the_jobs_ad(pool, submit, tmp_path):
    body = """
        sed -n 's/^Colour = //p' "$_CONDOR_JOB_AD" >x
        sed "s|$PWD|SCRATCH|" "$2" >>x
        echo '[ TransferSuccess = true ]' >"$4"
    """
    script(tmp_path / "own", body)
    lines = "transfer_plugins = echo = own\ntransfer_input_files = echo://x\n+Colour = 7"
    pool.wait(submit(lines, "cat x"))
    asked = '[ Url = "echo://x"; LocalFileName = "SCRATCH/x" ]'
    assert (tmp_path / "out").read_text() == f"7\n{asked}\n"
    assert names(tmp_path) == ["job.sh", "out", "own"]


def test_a_spooled_job_leaves_its_urls_to_the_slot(pool, server, tmp_path):
    (tmp_path / "job.sub").write_text(f"""
        executable = {script(tmp_path / "job.sh", "cat in.txt >a; touch b")}
        initialdir = {tmp_path}
        should_transfer_files = yes
        transfer_input_files = {server.url}/in.txt
        transfer_output_remaps = "a = {server.url}/spooled?k\\=v; b = c"
        queue
    """)
    job = pool.run(["mc_submit", "-terse", "-spool", str(tmp_path / "job.sub")]).stdout.split()[0]
    eventually(lambda: pool.run(["mc_q", job, "-af", "JobStatus"]).stdout == "4\n")
    assert pool.run(["mc_transfer_data", job]).status == 0
    assert server.files["/spooled?k=v"] == b"stored\n"
    assert names(tmp_path) == ["c", "job.sh", "job.sub"]


def test_removing_a_job_kills_its_plugin(pool, submit, tmp_path):
    job = submit(f"transfer_input_files = slow://{tmp_path}/pid")
    pid = eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    pool.remove(job)
    pool.wait(job, "removed")
    eventually(lambda: not alive(int(pid)))


def test_a_scheme_with_no_plugin_leaves_the_job_idle(pool, submit):
    job = submit("transfer_input_files = osdf:///data/x")
    assert "no slot has a file transfer plugin for osdf://" in pool.run(["mc_why", job]).stdout
