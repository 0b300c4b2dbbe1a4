"""PostgreSQL, nginx and daemons as child processes, each with a temporary folder."""

import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, LiteralString, Self

import psycopg

from stg_client import Client

NGINX_CONFIG = Path(__file__).resolve().parents[2] / "deploy" / "nginx" / "stg-daemon.conf"
PATIENCE_S = 120

_POLL_S = 0.05
_SLOW_DISK = "/var/tmp"  # Unlike /tmp, it is never in memory, where an fsync costs nothing.
NGINX_MAIN = """
daemon off; pid nginx.pid; error_log stderr warn; worker_rlimit_nofile 4096;
events {{ worker_connections 2048; }}
http {{
    access_log off;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
    scgi_temp_path t;
    {site}
}}
"""


class ClusterError(Exception):
    """A part of the cluster did not do what was expected of it."""


class MissingProgramError(ClusterError):
    pass


def program(name: str, package: str) -> str:
    """Finds a server, which distributions keep off a user's PATH."""
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ.get("PATH", ""), "/usr/sbin", *map(str, versions)]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return os.path.realpath(found)
    raise MissingProgramError(f"needs {name}: install the package {package}, or put it on PATH")


def wait_until(condition: Callable[[], object], what: str) -> None:
    give_up = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > give_up:
            raise ClusterError(f"waited {PATIENCE_S} s until {what}")
        time.sleep(_POLL_S)


class _Server:
    """It runs within a `with` block, after which nothing of it is left."""

    _stop_signal = signal.SIGKILL

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        try:
            made = tempfile.TemporaryDirectory(prefix="stg-cluster-", dir=_SLOW_DISK)
            self.folder = Path(self._resources.enter_context(made))
            # A socket that is bound but does not listen keeps others off the port, and with
            # SO_REUSEADDR lets our server have it, across restarts too.
            reserved = self._resources.enter_context(socket.socket())
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reserved.bind(("127.0.0.1", 0))
            self.port = reserved.getsockname()[1]
            self.address = f"127.0.0.1:{self.port}"
            if sys.platform != "linux":
                reserved.close()
            self._resources.callback(self.stop)
            self._prepare()
            self.start()
        except BaseException:
            self._resources.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        if self.process is not None:
            self.send(self._stop_signal)
            self.process.wait()

    def send(self, number: int) -> None:
        assert self.process is not None
        self.process.send_signal(number)

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def _prepare(self) -> None:
        pass

    def _spawn(self, command: list[str], is_ready: Callable[[], bool], **options: Any) -> None:
        with (self.folder / "log").open("ab") as log:
            self.process = process = subprocess.Popen(
                command, stdout=log, stderr=log, cwd=self.folder, **options
            )
        name = type(self).__name__
        wait_until(lambda: process.poll() is not None or is_ready(), f"{name} is ready")
        if process.returncode is not None:
            raise ClusterError(f"{name} did not start:\n{self.log()}")


class Postgres(_Server):
    """A new server. Keyword arguments are its settings."""

    _stop_signal = signal.SIGQUIT  # Like a crash: the next start recovers from the WAL.

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self._programs = Path(program("initdb", "postgresql")).parent
        self._settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": ""} | settings
        self.password = secrets.token_hex(12)
        self._as_user: list[str] = []

    def url(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"postgresql://{user}:{self.password}@{self.address}/{database}"

    def new_database(self) -> str:
        """Returns the URL of an empty database, for a user that owns it and nothing else."""
        name = f"stg_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE USER {name} PASSWORD '{self.password}'".encode())
            connection.execute(f"CREATE DATABASE {name} OWNER {name}".encode())
        return self.url(name, name)

    def start(self) -> None:
        def is_ready() -> bool:
            with suppress(psycopg.OperationalError):
                return bool(query(self.url(), "SELECT 1"))
            return False

        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        command = [str(self._programs / "postgres"), "-D", "data", "-p", str(self.port), *settings]
        self._spawn([*self._as_user, *command], is_ready)

    def _prepare(self) -> None:
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # It refuses to run as root.
            _, _, user, group, *_ = pwd.getpwnam("nobody")
            # Popen's own `user` needs a fork, which a process with gRPC's threads may not survive.
            self._as_user = ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups"]
            for path in (self.folder, self.folder / "password"):
                os.chown(path, user, group)
        options = "-D data -U postgres --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N"
        made = subprocess.run(
            [*self._as_user, self._programs / "initdb", *options.split()],
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        if made.returncode:
            raise ClusterError(f"initdb failed:\n{made.stderr}")


def query(url: str, statement: LiteralString, *values: object) -> list[Any]:
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []


class Daemon(_Server):
    """`stg serve` on TCP. Keyword arguments are its settings, and `client` uses its socket."""

    def __init__(self, database_url: str, **settings: object) -> None:
        super().__init__()
        self._settings = {"database_url": database_url} | settings

    def start(self) -> None:
        settings = self._settings | {"home": self.home, "listen": self.address}
        variables = {key: it for key, it in os.environ.items() if not key.startswith("STG_")}
        variables |= {f"STG_{key.upper()}": str(it) for key, it in settings.items()}
        self._spawn([sys.executable, "-m", "stg_daemon"], self.client.is_serving, env=variables)

    def _prepare(self) -> None:
        self.home = self.folder / "home"
        self.client = self._resources.enter_context(Client(home=self.home))


class Nginx(_Server):
    """Runs the config that we ship, with daemons at these addresses, and no TLS.

    `patience_s` replaces how long it waits for a frozen daemon, and until it tries one again.
    """

    _stop_signal = signal.SIGTERM  # Its workers would outlive a kill.

    def __init__(self, addresses: list[str], patience_s: int | None = None) -> None:
        super().__init__()
        self._program = program("nginx", "nginx")
        self._addresses = list(addresses)
        self._patience_s = patience_s

    def start(self) -> None:
        def is_ready() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        self._spawn([self._program, "-p", ".", "-c", "nginx.conf", "-e", "stderr"], is_ready)

    def add(self, address: str) -> None:
        self._addresses.append(address)
        self._prepare()
        self.send(signal.SIGHUP)

    def _prepare(self) -> None:
        servers = "".join(rf"server {address}\2" for address in self._addresses)
        changes = {
            r"( *server 10\.0\.0\.\d+:7441( .*\n))+": servers,
            r"listen 7441 ssl": f"listen {self.address}",
            r"ssl_certificate.*": "",
        }
        if self._patience_s is not None:
            changes[r"(fail_timeout=|grpc_read_timeout )(10|15)s"] = rf"\g<1>{self._patience_s}s"
        site = NGINX_CONFIG.read_text()
        for pattern, replacement in changes.items():
            site, found = re.subn(pattern, replacement, site)
            if not found:
                raise ClusterError(f"{NGINX_CONFIG} has nothing like {pattern}")
        (self.folder / "nginx.conf").write_text(NGINX_MAIN.format(site=site))
