"""curl_plugin: the file transfer plugin for file, http and https URLs. It uploads with PUT."""

import os
import shutil
import signal
import socket
import string
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote
from urllib.request import Request, urlopen, urlretrieve

from minicondor.classad import Ad, ParseError, format_long, parse_ads, unparse
from minicondor.client.session import Session
from minicondor.errors import UserError

_METHODS = ("file", "http", "https")
_PATIENCE = 300
"""How many seconds a server may stay silent."""


def main(arguments: list[str], session: Session) -> int:
    match [word for word in arguments if word != "-upload"]:
        case ["-classad"]:
            ad = Ad({"PluginType": "FileTransfer", "SupportedMethods": ",".join(_METHODS)})
            ad["MultipleFileSupport"] = True
            print(format_long(ad), end="")
            return 0
        case ["-infile", asked, "-outfile", answered]:
            return _transfer_all(Path(asked), Path(answered), upload="-upload" in arguments)
    raise UserError("usage: curl_plugin -classad, or -infile FILE -outfile FILE [-upload]")


def _transfer_all(asked: Path, answered: Path, *, upload: bool) -> int:
    try:
        requests = parse_ads(os.fsdecode(asked.read_bytes()))
    except ParseError as error:
        raise UserError(f"{asked}: {error}") from None
    socket.setdefaulttimeout(_PATIENCE)
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    status = 0
    with answered.open("wb") as answers:
        for request in requests:
            url, path = request.string("Url"), request.string("LocalFileName")
            answer = Ad({"TransferUrl": url, "TransferFileName": path, "TransferSuccess": True})
            try:
                _transfer(url, path, upload)
            except (OSError, ValueError, HTTPException) as error:
                answer.update(TransferSuccess=False, TransferError=_describe(error))
                status = 1
            answers.write(os.fsencode(unparse(answer) + "\n"))
    return status


def _transfer(url: str, path: str, upload: bool) -> None:
    scheme, _, rest = url.partition("://")
    if scheme.lower() not in _METHODS:
        raise ValueError(f"{scheme} is not supported: minicondor has no credentials")
    if scheme.lower() == "file":
        there = unquote(rest.removeprefix("localhost"), errors="surrogateescape")
        if not there.startswith("/"):
            raise ValueError("a file URL needs three slashes, as in file:///data/name")
        shutil.copyfile(*((path, there) if upload else (there, path)))
        return
    url = quote(os.fsencode(url), safe=string.punctuation)
    if upload:
        headers = {
            "Content-Length": str(os.path.getsize(path)),
            "Content-Type": "application/octet-stream",
        }
        with open(path, "rb") as body:
            urlopen(Request(url, body, headers, method="PUT")).close()
    else:
        # Unlike a loop over urlopen, this notices a body that is cut short.
        urlretrieve(url, path)


def _describe(error: Exception) -> str:
    if isinstance(error, HTTPError):
        return f"The requested URL returned error: {error.code}"
    return str(error.reason if isinstance(error, URLError) else error)
