"""Real daemons for tests: a process on a temporary home."""

import os
import subprocess
import sys
import time

from stg_client import Client

START_TIMEOUT_S = 60


class DaemonProcess:
    """Starts, stops and kills `python -m stg_daemon`. Keyword arguments are its settings."""

    def __init__(self, home, *arguments, **settings):
        self.home = home
        self.command = [sys.executable, "-m", "stg_daemon", *arguments]
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("STG_")}
        self.env |= {f"STG_{key.upper()}": str(value) for key, value in settings.items()}
        self.env["STG_HOME"] = str(home)
        self.client = Client(home=home)
        self.process = None
        self._log = home.with_name(f"{home.name}.log")

    def start(self, **popen_options):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, stdout=log, stderr=log, **popen_options
            )
        deadline = time.monotonic() + START_TIMEOUT_S
        while not self.client.is_serving():
            assert self.process.poll() is None, self.log()
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.03)
        return self

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        self.process.terminate()
        return self.process.wait(START_TIMEOUT_S)

    def kill(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()

    def agent(self, name="default", missing_ok=False):
        return self.client.agent(name, missing_ok)

    def log(self):
        return self._log.read_text()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *exception):
        self.client.close()
        self.kill()
