"""PostgreSQL and Redis of a test run's own, on free ports.

with Postgres() as postgres, Redis() as redis:      # or the fixtures of those names
    env = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
    postgres.restart()                              # also stop() and start(), on the same port
    redis.flush()
"""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import redis

from tests.support.processes import free_port, listening, program, stop, wait_for


class Service:
    stop_signal = signal.SIGTERM
    account = {}

    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="zygote-service-"))
        self.prepare()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def ready(self):
        return listening(self.port)

    def start(self):
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=output, stderr=output, start_new_session=True, **self.account
            )
        wait_for(lambda: self.process.poll() is not None or self.ready(), f"{type(self).__name__} to start", 60)
        assert self.process.poll() is None, log.read_text()

    def stop(self, how=None):
        stop(self.process, how or self.stop_signal)

    def restart(self, how=None):
        self.stop(how)
        self.start()


class Postgres(Service):
    """`durable=True` keeps fsync on, as a benchmark must. `restart(signal.SIGQUIT)` is a crash."""

    stop_signal = signal.SIGINT

    def __init__(self, durable=False):
        folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.bin = Path(program("initdb", package="postgresql", folders=folders)).resolve().parent
        self.durable = durable

    def prepare(self):
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=zygote", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [self.bin / "initdb", *options, "data"], cwd=self.folder, check=True, capture_output=True, **self.account
        )

    def command(self):
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 200,
            "fsync": "on" if self.durable else "off",
        }
        return [self.bin / "postgres", "-D", "data", *(f"--{name}={value}" for name, value in settings.items())]

    def ready(self):
        try:
            return self.query("SELECT 1")
        except psycopg.OperationalError:
            return False

    def url(self, database="postgres"):
        return f"postgresql://zygote@127.0.0.1:{self.port}/{database}"

    def query(self, statement, url=None):
        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        """The address of an empty database."""
        name = f"zygote_{uuid.uuid4().hex[:12]}"
        self.query(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Service):
    def __init__(self):
        self.program = program("redis-server", package="redis-server")

    def command(self):
        return [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()
