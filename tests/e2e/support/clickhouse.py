# SPDX-License-Identifier: GPL-2.0-or-later
"""Two ClickHouse servers on loopback, as the shards of the cluster "pair"."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

from cross.host import cached, run
from support import machine

CHDB_VERSION = "3.4.0"  # has ClickHouse 26.7
PASSWORD = "s3cret-word"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

CONFIG = """<yandex>
<logger><level>warning</level><log>{home}/log</log></logger>
<listen_host>127.0.0.1</listen_host><http_port>{http}</http_port><tcp_port>{tcp}</tcp_port>
<path>{home}/</path><mark_cache_size>10000000</mark_cache_size>
<users_config>config.xml</users_config>
<remote_servers><pair>{shards}</pair></remote_servers>
<profiles><default/>{profiles}</profiles><quotas><default/></quotas>
<users><default><password/><profile>default</profile>{common}</default>{users}</users>
</yandex>"""
COMMON = "<networks><ip>127.0.0.1</ip></networks><quota>default</quota>"
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"


def debians_server():
    """A function that gives the command to run a server in a directory."""
    program = shutil.which("clickhouse-server", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("clickhouse-server is not installed")
    return lambda home: [program, f"--config-file={home}/config.xml"]


def current_server():
    """Like debians_server(), for the release in the npm package chdb, by ClickHouse's makers."""
    def install(directory):
        machine.require_program("npm", "npm")
        run("npm", "install", "--ignore-scripts", "--no-audit", "--prefix", directory,
            f"chdb@{CHDB_VERSION}")

    library = next(cached(f"npm/chdb-{CHDB_VERSION}", install).rglob("libchdb.so"), None)
    if not library:
        pytest.skip("chdb has no library for this machine")
    script = Path(__file__).with_name("chdb_server.py")
    return lambda home: [sys.executable, script, library, home / "config.xml", home]


def as_xml(content):
    """A dict becomes elements, and a list repeats its element."""
    if not isinstance(content, dict):
        return str(content)
    return "".join(f"<{name}>{as_xml(item)}</{name}>" for name, items in content.items()
                   for item in (items if isinstance(items, list) else [items]))


class Shard:
    def __init__(self, server, home, http, tcp, all_tcp, users):
        self.command = server(home)
        self.home, self.url, self.process = home, f"http://127.0.0.1:{http}/", None
        home.mkdir()
        (home / "config.xml").write_text(CONFIG.format(
            home=home, http=http, tcp=tcp, shards="".join(map(SHARD.format, all_tcp)),
            common=COMMON,
            profiles=as_xml({name: user.get("profile", {}) for name, user in users.items()}),
            users="".join(f"<{name}>{COMMON}{as_xml(user | dict(password=PASSWORD, profile=name))}"
                          f"</{name}>" for name, user in users.items())))

    def start(self):
        with open(self.home / "output", "w") as output:
            self.process = subprocess.Popen(self.command, cwd=self.home, stdout=output,
                                            stderr=output)

    def wait(self):
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                return self.sql("SELECT 1")
            time.sleep(0.1)
        raise AssertionError(f"ClickHouse did not start: {(self.home / 'output').read_text()}")

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def sql(self, query, database="default"):
        with DIRECT.open(f"{self.url}?database={database}", query.encode(), 30) as answer:
            return os.fsdecode(answer.read())


@contextlib.contextmanager
def two_shards(server, directory, users=None):
    """`users` maps a name to its elements in users.xml. Its "profile" holds its settings."""
    with contextlib.ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                 for _ in range(4)]
    shards = [Shard(server, directory / f"shard{i}", ports[i], ports[2 + i], ports[2:], users or {})
              for i in (0, 1)]
    with contextlib.ExitStack() as stack:
        for shard in shards:
            stack.callback(shard.stop)
            shard.start()
        for shard in shards:
            shard.wait()
        yield shards
