# SPDX-License-Identifier: GPL-2.0-or-later
"""Two ClickHouse servers on loopback, as the shards of the cluster "pair"."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
import urllib.request

SERVER = shutil.which("clickhouse-server", path=f"{os.environ['PATH']}:/usr/sbin")
USER, PASSWORD = "sender", "s3cret-word"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

CONFIG = """<yandex>
<logger><level>warning</level><log>{home}/log</log></logger>
<listen_host>127.0.0.1</listen_host><http_port>{http}</http_port><tcp_port>{tcp}</tcp_port>
<path>{home}/</path><mark_cache_size>10000000</mark_cache_size>
<users_config>config.xml</users_config>
<remote_servers><pair>{shards}</pair></remote_servers>
<profiles><default/></profiles><quotas><default/></quotas>
<users><default><password/>{rights}</default>
<{user}><password>{password}</password>{rights}</{user}></users>
</yandex>"""
RIGHTS = "<networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>"
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"


class Shard:
    def __init__(self, home, http, tcp, all_tcp):
        self.home, self.url, self.process = home, f"http://127.0.0.1:{http}/", None
        home.mkdir()
        (home / "config.xml").write_text(CONFIG.format(
            home=home, http=http, tcp=tcp, shards="".join(map(SHARD.format, all_tcp)),
            rights=RIGHTS, user=USER, password=PASSWORD))

    def start(self):
        with open(self.home / "output", "w") as output:
            self.process = subprocess.Popen([SERVER, f"--config-file={self.home}/config.xml"],
                                            cwd=self.home, stdout=output, stderr=output)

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
def two_shards(directory):
    with contextlib.ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                 for _ in range(4)]
    shards = [Shard(directory / f"shard{i}", ports[i], ports[2 + i], ports[2:]) for i in (0, 1)]
    with contextlib.ExitStack() as stack:
        for shard in shards:
            stack.callback(shard.stop)
            shard.start()
        for shard in shards:
            shard.wait()
        yield shards
