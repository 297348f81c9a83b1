"""Runs one host beside the model server, in a process of their own that can be cut off from the network."""

import contextlib
import fcntl
import functools
import os
import pickle
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.rig.server import ModelServer

# Stands for the server's address in a command or an environment; the port is known only inside the runner.
SERVER_URL = "<<server>>"
REPOSITORY = Path(__file__).parents[2]
SECONDS_TO_FLUSH_LOGS = 1
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def run_isolated(**job):
    """Calls `run` in a runner process."""
    prefix = namespace_prefix()
    runner = subprocess.run(
        [*prefix, sys.executable, "-c", f"from {__name__} import main; main(in_namespace={bool(prefix)})"],
        input=pickle.dumps(job),
        stdout=subprocess.PIPE,
        cwd=REPOSITORY,
        env={"HOME": job["environment"]["HOME"]},
        timeout=job["timeout"] + 30,
        check=True,
    )
    return pickle.loads(runner.stdout)


@functools.cache
def namespace_prefix():
    """The command that gives a program a network with only loopback; empty where the system allows none."""
    if unshare := shutil.which("unshare"):
        for flags in ("-n", "-rn"):
            if subprocess.run([unshare, flags, "true"], capture_output=True, timeout=30).returncode == 0:
                return (unshare, flags)
    return ()


def raise_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def run(command, environment, workspace, script, routes, timeout, settings):
    """Returns (exit code, stdout, stderr, wire). The code is None when time ran out."""
    server = ModelServer(script, routes)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = {name: value.replace(SERVER_URL, server.url) for name, value in environment.items()}
    for path in settings:
        path.write_text(re.sub(rf"{SERVER_URL}|http://127\.0\.0\.1:\d+", server.url, path.read_text()))
    # Files, since a process that outlives the host would hold a pipe open.
    with socket.socket() as dead_end, tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        dead_end.bind(("127.0.0.1", 0))
        host = subprocess.Popen(
            [word.replace(SERVER_URL, server.url) for word in command],
            cwd=workspace,
            env=proxies_to(dead_end.getsockname()[1]) | environment,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            code = wait_for(host, server.kill_requested, timeout)
        finally:
            kill_group(host)
        out.seek(0)
        err.seek(0)
        return code, out.read(), err.read(), list(server.wire)


def proxies_to(port):
    """Without a namespace, this is what keeps a host from calling out: nothing listens on `port`."""
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), f"http://127.0.0.1:{port}")
    proxies["no_proxy"] = "127.0.0.1,localhost"
    return proxies | {name.upper(): value for name, value in proxies.items()}


def wait_for(host, kill_requested, timeout):
    deadline = time.monotonic() + timeout
    while host.poll() is None and time.monotonic() < deadline:
        if kill_requested.wait(0.02):
            time.sleep(SECONDS_TO_FLUSH_LOGS)
            kill_group(host)
    return host.returncode


def kill_group(host):
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(host.pid, signal.SIGKILL)
    host.wait()


def main(in_namespace):
    if in_namespace:
        raise_loopback()
    pickle.dump(run(**pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
