# SPDX-License-Identifier: GPL-2.0-or-later
"""Many hosts: on two real ClickHouse shards, beside the local merge of the same archives."""

import contextlib
import http.server
import itertools
import json
import os
import re
import shutil
import ssl
import threading
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from support import clickhouse, hosts, incident, machine
from support.firmware import Firmware
from support.report import Report
from support.terminal import Terminal
from support.workloads import require_time_by_data

DATABASES = itertools.count()
HOURS = [(hour, hour) for hour in range(4)]
HOSTS = range(6)
MANUAL = (Path(__file__).parents[3] / "docs/fleet.md").read_text()
USERS = {
    "sender": {},
    "rita": {"profile": {"readonly": 2}},
    "ronald": {"profile": {"readonly": 1}},
    "conrad": {"allow_databases": {"database": "default"}},
    "carla": {"profile": {"max_result_rows": 2, "max_block_size": 1,
                          "result_overflow_mode": "break"}},
}


def with_grants_of_the_manual(name):
    grants = re.findall(rf"(?m)^(GRANT .*) TO {name};", MANUAL)
    return {"grants": {"query": [grant.replace("profiles.*", "test*.*") for grant in grants]}}


CURRENT_USERS = {
    **{name: with_grants_of_the_manual(name) for name in ("analyst", "uploader", "installer")},
    "ingrid": {"grants": {"query": "GRANT INSERT ON test*.*"}},
    "hasty": {"profile": {"wait_for_async_insert": 0, "use_query_cache": 1, "limit": 1}},
    "bound": {"profile": {"wait_for_async_insert": 0,
                          "constraints": {"wait_for_async_insert": {"readonly": ""}}}},
}


@pytest.fixture(scope="module", params=["debian", pytest.param("current", marks=pytest.mark.full)])
def shards(request, tmp_path_factory):
    if request.param == "current":
        server, users = clickhouse.current_server(), USERS | CURRENT_USERS
    else:
        server, users = clickhouse.debians_server(), USERS
    with clickhouse.two_shards(server, tmp_path_factory.mktemp("clickhouse"), users) as pair:
        yield pair


class Fleet:
    """A new database on both shards, and a directory with every archive that was sent to it."""

    def __init__(self, user, shards):
        self.user, self.shards = user, shards
        self.database = f"test{next(DATABASES)}"
        self.urls = [f"{shard.url}?database={self.database}" for shard in shards]
        self.spec = f"fleet:{self.urls[0]}"
        self.sent = user.home / "sent"
        self.sent.mkdir()
        for shard in shards:
            shard.sql(f"CREATE DATABASE {self.database}")

    def keep(self, content):
        path = self.sent / f"{len(os.listdir(self.sent))}.opar"
        path.write_bytes(content)
        return path

    def send(self, *contents):
        return self.user.run("opimport", "--cluster=pair", *(f"--fleet={u}" for u in self.urls),
                             *map(self.keep, contents)).stderr

    def sql(self, query, shard=0):
        return self.shards[shard].sql(query, self.database)

    def assert_equals_merge(self, *spec):
        local, remote = f"archive:{self.sent}", self.spec
        ours, theirs = (self.user.report("-l", "--merge=cpu", at, *spec) for at in (local, remote))
        assert theirs.document == ours.document
        ours_folded, theirs_folded = (
            self.user.run("opexport", "--format=folded", at, *spec).stdout
            for at in (local, remote))
        assert theirs_folded == ours_folded
        return theirs


@pytest.fixture
def fleet(user, shards):
    return Fleet(user, shards)


@contextlib.contextmanager
def relay(fleet, meddle, tls=None):
    """A URL for the first shard. `meddle(path, answer)` gives the answer, or None to hang up."""
    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            headers = {name: self.headers[name] for name in ("Content-Type", "Authorization")
                       if name in self.headers}
            request = urllib.request.Request(fleet.shards[0].url + self.path[1:], body, headers)
            try:
                response = clickhouse.DIRECT.open(request, timeout=30)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                answer = meddle(self.path, response.read())
            self.close_connection = True
            if answer is not None:
                self.send_response(response.status)
                self.send_header("Content-Length", str(len(answer)))
                self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(answer)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            scheme = "https" if tls else "http"
            yield f"{scheme}://127.0.0.1:{server.server_port}/?database={fleet.database}"
        finally:
            server.shutdown()


def test_unnamed_functions_are_stored_apart_from_named_ones_and_read_back(fleet, user):
    fleet.send(hosts.archive(0, *HOURS, with_optional=True))
    rows = fleet.sql("SELECT DISTINCT image, address, size FROM opsample_names WHERE name = ''")
    assert rows.split() == ["unnamed:4c4c4c4c", "32", "64"]
    assert fleet.assert_equals_merge().samples == 4 * hosts.samples_per_hour(0)
    answers = []
    with relay(fleet, lambda _, answer: answers.append(answer) or answer) as url:
        user.report("-l", f"fleet:{url}")
    assert b"unnamed:4c4c4c4c" in b"".join(answers)


def test_reports_equal_the_local_merge(fleet, user):
    archives = [hosts.archive(host, *HOURS) for host in HOSTS]
    fleet.send(*archives)
    assert "Nothing new" in fleet.send(*archives)
    fleet.send(archives[0])
    assert all(int(fleet.sql("SELECT count() FROM opsample_samples_local", i)) for i in (0, 1))
    assert fleet.assert_equals_merge().samples == 4 * sum(map(hosts.samples_per_hour, HOSTS))
    assert fleet.assert_equals_merge("host:web'3").samples == 4 * hosts.samples_per_hour(3)
    for spec in (["cpu:1"], ["lib-image:*.so"], ["image:*DROP*"], ["image-exclude:*.so"],
                 ["since:2025-01-01 01:00", "until:2025-01-01 03:00", "event:TIMER"]):
        assert fleet.assert_equals_merge(*spec).samples
    for command in (["opreport"], ["opreport", "-c", "-m", "all"], ["opreport", "-d", "-x"],
                    ["opexport", "--format=html"]):
        assert (user.run(*command, fleet.spec).stdout.replace(fleet.spec, "")
                == user.run(*command, "archive:sent").stdout.replace("archive:sent", ""))
    # Lines for one address come in the order that their stacks were read.
    ours, theirs = (sorted(user.run("opexport", "--format=callgrind", at).stdout.splitlines())
                    for at in ("archive:sent", fleet.spec))
    assert theirs == ours
    for spec in ("cpu:7", "tid:7", "since:2025-01-01 03:30"):
        assert (user.run("opreport", fleet.spec, spec, status=1).stderr
                == user.run("opreport", "archive:sent", spec, status=1).stderr)
    assert fleet.sql("SELECT DISTINCT hex(app) FROM opsample_series") == (
        hosts.APP.hex().upper() + "\n")


def test_programs_threads_and_cgroups_are_selected_and_ranked(fleet, user):
    fleet.send(incident.archive())
    for word, samples in (("program:db", 2400), ("thread:wr*", 800), ("cgroup:*/replica", 400)):
        assert fleet.assert_equals_merge(word).samples == samples
    for words in (["--by=thread"], ["--by=cgroup"], ["--timeline", "--by=process"]):
        assert user.report(fleet.spec, *words).rows == user.report(f"archive:{fleet.sent}",
                                                                   *words).rows
    assert user.report(fleet.spec, "--by=process").totals("pid") == {None: 4800}


@pytest.mark.full
def test_optop_shows_a_fleet_as_it_does_the_local_merge(fleet, user):
    fleet.send(*(hosts.archive(host, *HOURS) for host in HOSTS))
    screens = {}
    for source in ("archive:sent", fleet.spec):
        with contextlib.closing(Terminal(user)) as terminal:
            terminal.run("optop", "--view=functions", source)
            whole = terminal.wait_for("Function", absent="━")
            terminal.press("[", "[")
            part = terminal.wait_for("from 2025-01-01 02:00:00", absent="Working")
            screens[source] = [screen.splitlines()[1:] for screen in (whole, part)]
    assert screens[fleet.spec] == screens["archive:sent"]


def test_time_by_data_keeps_its_rows(fleet, user, workloads):
    require_time_by_data()
    user.run("operf", "--data-addresses", "-e", "TIMER", workloads("directions"), 30)
    fleet.send(user.run("oparchive", "-o", "-", text=False).stdout)
    rows = user.report("--data").rows
    assert {"read", "write", "read-write"} <= {row["direction"] for row in rows}
    assert user.report("--data", fleet.spec).rows == rows


def test_filtered_rolled_up_and_expired_copies_count_once(fleet, user):
    def part(content, *spec):
        (user.home / "whole.opar").write_bytes(content)
        return user.run("oparchive", "-o", "-", "archive:whole.opar", *spec, text=False).stdout

    fine, coarse = hosts.archive(1, *HOURS), hosts.archive(1, (0, 3))
    fleet.send(hosts.archive(1, (0, 3), expired=True))
    for content in (part(hosts.archive(1, HOURS[0]), "cpu:0", "lib-image:*.so"),
                    hosts.archive(1, *HOURS[1:3]), part(coarse, "cpu:1"), coarse, fine):
        fleet.send(content)
        report = fleet.assert_equals_merge()
    assert report.samples == report.accounting["stored"] == 4 * hosts.samples_per_hour(1)
    assert fleet.assert_equals_merge("until:2025-01-01 01:00").samples == report.samples / 4


def test_a_real_recording_on_one_server(fleet, user, operf, workloads):
    operf("-g", workloads("split"), 100)
    user.run("oparchive", "-o", fleet.sent / "real.opar")
    for source in (fleet.sent, user.session_dir):
        user.run("opimport", f"--fleet={fleet.urls[0]}", source)
    assert fleet.assert_equals_merge().samples
    said = user.run("opimport", "--cluster=pair", f"--fleet={fleet.urls[0]}", status=1).stderr
    assert "not sharded" in said


def test_profiles_for_optimisers_are_those_of_the_session(fleet, user, operf, scratch):
    program = scratch / "split"
    user.run(machine.require_program("clang", "clang"), "-O2", "-gline-tables-only",
             "-fdebug-info-for-profiling", f"-I{machine.SOURCE}",
             machine.SOURCE / "tests/workloads/split.c", "-o", program)
    operf(program, 100)
    user.run("opimport", f"--fleet={fleet.urls[0]}", user.session_dir)
    for form in ("--format=llvm-profile", "--format=bolt"):
        exported = user.run("opexport", form, fleet.spec, "program:split").stdout
        assert "fifty" in exported and exported == user.run("opexport", form).stdout


def send_addresses(fleet, image, path):
    """Import a list of addresses into the fleet, and keep an archive of it to compare with."""
    place = f"--session-dir=data{len(os.listdir(fleet.sent))}"
    fleet.user.run("opimport", f"--fleet={fleet.urls[0]}", f"--image={image}", path)
    fleet.user.run("opimport", place, f"--image={image}", path)
    fleet.keep(fleet.user.run("oparchive", place, "-o", "-", text=False).stdout)


def test_two_conversions_of_one_run_count_once(fleet, user, scratch):
    firmware = Firmware(scratch)
    (user.home / "list").write_text(f"{firmware.at['filter']:#x}\n" * 3)
    for name in "abc":
        send_addresses(fleet, shutil.copy(firmware.path, user.home / name), "list")
        assert fleet.assert_equals_merge().samples == 3


def test_a_run_sent_with_two_dates_is_in_one_span(fleet, user, scratch):
    firmware = Firmware(scratch)
    for name, count, days in (("both", 3, 1), ("both", 3, -1), ("late", 4, 1)):
        path = user.home / name
        path.write_text(f"{firmware.at['filter']:#x}\n" * count)
        os.utime(path, (0, hosts.EPOCH // 10**9 + days * 86400))
        send_addresses(fleet, firmware.path, path)
    assert fleet.assert_equals_merge("until:2025-01-01").samples == 3
    assert fleet.assert_equals_merge("since:2025-01-01").samples == 4


@pytest.mark.parametrize("table", ["samples", "windows"])
def test_an_interrupted_upload_shows_nothing(fleet, user, table):
    fleet.send(hosts.archive(0, *HOURS))
    before = fleet.assert_equals_merge().document
    path, cuts = fleet.keep(hosts.archive(1, *HOURS)), []

    def cut(url, answer):
        return cuts.append(url) if f"INTO%20opsample%5F{table}" in url else answer

    with relay(fleet, cut) as url:
        assert "no whole answer" in user.run("opimport", f"--fleet={url}", path, status=1).stderr
    assert len(cuts) == 3
    assert user.report("-l", "--merge=cpu", fleet.spec).document == before
    user.run("opimport", f"--fleet={fleet.urls[1]}", path)
    assert fleet.assert_equals_merge().samples == 4 * sum(map(hosts.samples_per_hour, (0, 1)))


def test_a_commit_whose_answer_is_lost_counts_once(fleet, user):
    fleet.send()
    tries = itertools.count()
    with relay(fleet, lambda url, answer:
               None if "INTO%20opsample%5Fuploads" in url and not next(tries) else answer) as url:
        user.run("opimport", f"--fleet={url}", fleet.keep(hosts.archive(0, *HOURS)))
    assert fleet.sql("SELECT count() FROM opsample_uploads") == "2\n"
    assert fleet.assert_equals_merge().samples == 4 * hosts.samples_per_hour(0)


@pytest.mark.parametrize("ending", [b"", b"Code: 210. DB::NetException: Connection reset\n"])
def test_rows_that_stop_after_status_200_are_an_error(fleet, user, ending):
    fleet.send(hosts.archive(0, *HOURS))
    with relay(fleet, lambda url, answer: answer[:-32] + ending if "weight" in url
               else answer) as url:
        result = user.run("opreport", f"fleet:{url}", status=1)
    assert "cut short" in result.stderr and not result.stdout


def test_lost_rows_are_an_error(fleet, user):
    fleet.send(*(hosts.archive(host, *HOURS) for host in HOSTS))
    fleet.sql("ALTER TABLE opsample_samples_local DROP PARTITION 202501", shard=1)
    assert "holds 0 of the" in user.run("opreport", fleet.spec, status=1).stderr


def test_a_shard_that_is_down_is_an_error(fleet, user, shards):
    fleet.send(*(hosts.archive(host, *HOURS) for host in HOSTS))
    path = fleet.keep(hosts.archive(7, *HOURS))
    shards[1].stop()
    try:
        for command in (["opreport", fleet.spec], ["opimport", f"--fleet={fleet.urls[0]}", path]):
            result = user.run(*command, status=1)
            assert "every shard is up" in result.stderr and not result.stdout
    finally:
        shards[1].start()
        shards[1].wait()
    user.run("opimport", f"--fleet={fleet.urls[0]}", path)
    fleet.assert_equals_merge()


def test_a_shard_that_comes_back_empty_is_an_error_until_that_is_accepted(fleet, user):
    archives = [hosts.archive(host, *HOURS) for host in HOSTS]
    for archive in archives:
        fleet.send(archive)
    fleet.shards[1].sql(f"DROP DATABASE {fleet.database}")
    fleet.shards[1].sql(f"CREATE DATABASE {fleet.database}")
    fleet.send()
    for url in fleet.urls:
        result = user.run("opreport", f"fleet:{url}", status=1)
        assert "has lost its data" in result.stderr and not result.stdout
    for archive in archives:
        assert "Sent" in fleet.send(archive)
    for shard in (0, 1):
        fleet.sql("TRUNCATE TABLE opsample_marks_local", shard)
    fleet.send()
    assert int(fleet.sql("SELECT count() FROM opsample_marks_local", shard=1))
    assert fleet.assert_equals_merge().samples == 4 * sum(map(hosts.samples_per_hour, HOSTS))


def test_an_unknown_cluster_is_refused_before_any_table_is_made(fleet, user):
    wrong = ("opimport", "--cluster=nosuch", f"--fleet={fleet.urls[0]}")
    assert "no cluster called nosuch" in user.run(*wrong, status=1).stderr
    assert fleet.sql("SHOW TABLES") == ""
    fleet.send()
    assert "no cluster called nosuch" in user.run(*wrong, status=1).stderr


def test_marks_that_were_cut_short_are_no_loss(fleet):
    fleet.send(hosts.archive(0, *HOURS))
    fleet.sql("INSERT INTO opsample_marks_local SELECT 7, number * 2 FROM numbers(512)")
    fleet.assert_equals_merge()


def test_https_needs_a_certificate_that_is_trusted(fleet, user):
    certificate, key = user.home / "certificate.pem", user.home / "key.pem"
    user.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
             "-out", certificate, "-keyout", key)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    trusting, requests = {"SSL_CERT_FILE": str(certificate)}, []
    path = fleet.keep(hosts.archive(0, *HOURS))
    with relay(fleet, lambda url, answer: requests.append(url) or answer, tls) as url:
        for target, env in ((url, {}), (url.replace("127.0.0.1", "localhost"), trusting)):
            said = user.run("opimport", f"--fleet={target}", path, env=env, status=1).stderr
            assert "certificate" in said and "SSL_CERT_FILE" in said and not requests
        user.run("opimport", f"--fleet={url}", path, env=trusting)
        assert (user.run("opreport", "-m", "all", f"fleet:{url}", env=trusting).stdout
                == user.run("opreport", "-m", "all", "archive:sent").stdout)


def test_credentials_are_used_and_never_shown(fleet, user):
    fleet.send(hosts.archive(0, *HOURS))
    for password, status in ((clickhouse.PASSWORD, 0), ("wrong-word", 1)):
        (user.home / "netrc").write_text(
            f"machine 127.0.0.1 login sender password {password}\n")
        for env in ({"OPSAMPLE_FLEET_USER": "sender", "OPSAMPLE_FLEET_PASSWORD": password},
                    {"NETRC": str(user.home / "netrc")}):
            said = user.run("opreport", "--verbose=all", fleet.spec, env=env, status=status).stderr
            assert password not in said and "sender" not in said
            assert ("refused the credentials" in said) == bool(status)
    for url in (fleet.urls[0].replace("//", "//a:hidden@"), fleet.urls[0] + "&password=hidden",
                fleet.shards[0].url + "?password=hidden", f"file://{user.home}/hidden"):
        for command in (["opreport", f"fleet:{url}"], ["opimport", f"--fleet={url}", fleet.sent],
                        ["opreport", f"fleet:{url}", f"fleet:{url}"]):
            assert "hidden" not in user.run(*command, status=1).stderr
    assert "twice" in user.run("opreport", fleet.spec, "archive:sent", status=1).stderr
    assert "of a fleet" in user.run("oparchive", "-o", "x.opar", fleet.spec, status=1).stderr


def login(name):
    return {"OPSAMPLE_FLEET_USER": name, "OPSAMPLE_FLEET_PASSWORD": clickhouse.PASSWORD}


def samples_seen_by(fleet, name, url=None):
    result = fleet.user.run("opreport", "--json", f"fleet:{url or fleet.urls[0]}", env=login(name))
    return Report(json.loads(result.stdout), result.stderr).samples


def refusal(fleet, name, archive=None):
    """What a report says, or else an upload of `archive`, when the server refuses the user."""
    answers = []
    with relay(fleet, lambda _, answer: answers.append(answer) or answer) as url:
        words = ["opimport", f"--fleet={url}", archive] if archive else ["opreport", f"fleet:{url}"]
        said = fleet.user.run(*words, env=login(name), status=1).stderr
    assert sum(b"DB::Exception" in answer for answer in answers) == 1, "it was tried again"
    assert name not in said and "every shard" not in said
    return said


def require_current(fleet):
    if fleet.sql("SELECT version()").startswith("18."):
        pytest.skip("ClickHouse 18 has no grants, constraints or asynchronous inserts")


def test_a_user_without_the_right_is_told_so_once_and_not_named(fleet, user):
    fleet.send(hosts.archive(0, *HOURS))
    assert samples_seen_by(fleet, "rita") == 4 * hosts.samples_per_hour(0)
    assert "is read-only" in refusal(fleet, "rita", fleet.keep(hosts.archive(1, *HOURS)))
    assert "readonly=2" in refusal(fleet, "ronald")
    assert "lack of a right" in refusal(fleet, "conrad")


def test_a_profile_that_cuts_results_short_fails_the_report(fleet, user):
    fleet.send(*(hosts.archive(host, *HOURS) for host in HOSTS))
    result = user.run("opreport", fleet.spec, env=login("carla"), status=1)
    assert "Limit for result" in result.stderr and not result.stdout


def test_the_grants_in_the_manual_are_enough_and_needed(fleet, user):
    require_current(fleet)
    first, second = (fleet.keep(hosts.archive(host, *HOURS)) for host in (0, 1))
    assert "grant CREATE TABLE" in refusal(fleet, "uploader", first)
    user.run("opimport", "--cluster=pair", *(f"--fleet={url}" for url in fleet.urls),
             env=login("installer"))
    assert "grant INSERT" in refusal(fleet, "analyst", first)
    user.run("opimport", f"--fleet={fleet.urls[0]}", first, second, env=login("uploader"))
    assert samples_seen_by(fleet, "analyst") == fleet.assert_equals_merge().samples
    assert "grant SELECT" in refusal(fleet, "ingrid", first)


def test_settings_are_pinned_against_the_users_profile(fleet, user):
    require_current(fleet)
    fleet.send()
    requests = []
    with relay(fleet, lambda url, answer: requests.append(url) or answer) as url:
        for host in (0, 1):
            user.run("opimport", f"--fleet={url}", fleet.keep(hosts.archive(host, *HOURS)),
                     env=login("hasty"))
            assert samples_seen_by(fleet, "hasty", url) == fleet.assert_equals_merge().samples
    inserts = [url for url in requests if "query=INSERT" in url]
    assert inserts and all("&wait_for_async_insert=1" in url for url in inserts)
    reads = [url for url in requests if "query=SELECT" in url]
    assert reads and all("&select_sequential_consistency=1" in url for url in reads)
    assert samples_seen_by(fleet, "bound") == fleet.assert_equals_merge().samples
    said = refusal(fleet, "bound", fleet.keep(hosts.archive(2, *HOURS)))
    assert "wait_for_async_insert" in said and "constraint" in said


def test_a_server_that_is_not_clickhouse_is_told_apart(fleet, user):
    with relay(fleet, lambda url, answer: b"<html>It works</html>") as url:
        assert "as ClickHouse does" in user.run("opreport", f"fleet:{url}", status=1).stderr


@pytest.mark.parametrize("url", [
    "https://secret:secret@127.0.0.1:1/", "http://me:secret,secret/@127.0.0.1:1",
    "htps://me:secret secret@127.0.0.1:1", "https//me:12/secret@secret@127.0.0.1:1",
    "http://127.0.0.1:1/?database=x&password=secret", "http://[::1]:1?password=secret@secret"])
def test_a_mistyped_command_shows_no_credentials(user, url):
    for command in (["opreport", url], ["opreport", f"flet:{url}"], ["opreport", f"fleet={url}"],
                    ["opreport", f"--fleet={url}"], ["opreport", f"archive:{url}"],
                    ["opreport", f"{{fleet:{url}}}"], ["opreport", f"cpu:{url}"],
                    ["opimport", url], ["opimport", f"--flet={url}"],
                    ["opexport", "--format", url]):
        result = user.run(*command, status=1)
        assert "secret" not in result.stderr + result.stdout, command


def test_a_url_without_credentials_is_quoted_whole(user):
    for url in ("http://127.0.0.1:1", "https://[::1]:1/path?database=x"):
        assert f"--flet={url}: unknown" in user.run("opimport", f"--flet={url}", status=1).stderr


def test_the_queries_in_the_manual(fleet):
    fleet.send(hosts.archive(0, *HOURS), hosts.archive(1, *HOURS))
    fleet.send(hosts.archive(1, *HOURS[2:]))
    queries = re.findall(r"```sql\n(SELECT.*?)```", MANUAL, re.DOTALL)
    assert len(queries) == 2
    for query in queries:
        query = query.replace("today() - 7", "toDate('2025-01-01')").replace("%/lib%", "%")
        rows = fleet.sql(query).splitlines()
        assert sum(int(row.split("\t")[-1]) for row in rows) == fleet.assert_equals_merge().samples
