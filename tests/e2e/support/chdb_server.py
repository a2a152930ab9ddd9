# SPDX-License-Identifier: GPL-2.0-or-later
"""chdb_server.py LIBRARY CONFIG DIRECTORY: run chDB's copy of clickhouse-local as a server."""

import ctypes
import sys

# clickhouse-local listens only while its queries run, so the last one sleeps for an hour.
QUERIES = """SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
SELECT sleep(1) FROM numbers(3600) SETTINGS max_block_size = 1 FORMAT Null"""


def serve(library, config, directory):
    chdb = ctypes.CDLL(library)
    chdb.chdb_query_cmdline.restype = ctypes.c_void_p
    chdb.chdb_result_error.restype = ctypes.c_char_p
    words = ["clickhouse", f"--config-file={config}", f"--path={directory}", "--log-level=warning",
             f"--query={QUERIES}"]
    result = chdb.chdb_query_cmdline(
        len(words), (ctypes.c_char_p * len(words))(*(word.encode() for word in words)))
    sys.exit(chdb.chdb_result_error(ctypes.c_void_p(result)))


if __name__ == "__main__":
    serve(*sys.argv[1:])
