"""The program that a host starts before a tool call: `python -I -S guard_hook.py HOST_PACKAGE LEDGER`."""

import os
import sys


def _enter_without_running(package: str, folder: str) -> None:
    """The packages' `__init__` files import every host and msgspec, which takes longer than the whole check."""
    sys.modules[package] = module = type(sys)(package)
    module.__path__ = [folder]


def _answer(host_package: str, ledger: str) -> str:
    hosts, package = os.path.dirname(os.path.abspath(__file__)), f"orrery_engine.hosts.{host_package}"
    _enter_without_running("orrery_engine", os.path.dirname(hosts))
    _enter_without_running("orrery_engine.hosts", hosts)
    _enter_without_running(package, os.path.join(hosts, host_package))
    guard = __import__(f"{package}.guard", fromlist=["GUARD"]).GUARD
    return str(guard.answer(sys.stdin.buffer.read(), os.environ, ledger))


if __name__ == "__main__":
    try:
        sys.stdout.write(_answer(*sys.argv[1:]))
    except Exception as error:  # noqa: BLE001  Whatever failed, the call goes ahead: hosts block on exit 2 alone.
        sys.exit(f"Orrery's guard could not check this call ({type(error).__name__}). Run `orrery doctor`.")
