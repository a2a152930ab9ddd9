// SPDX-License-Identifier: GPL-2.0-or-later
/* Fetching files by build-id from the servers in DEBUGINFOD_URLS. There is no default server. */
#pragma once

#include "libformat/archive/packed.h"

/** A client may be used from several threads at once. */
struct op_debuginfod;

/**
 * Create a client, without loading libdebuginfod yet. NULL if DEBUGINFOD_URLS names no server, or
 * if opsample was built without debuginfod.
 */
struct op_debuginfod *op_debuginfod_create(void);
void op_debuginfod_destroy(struct op_debuginfod *debuginfod);

/**
 * Download the file for @key into the client's cache. Returns its descriptor and sets *@path, which
 * the caller frees; or returns -1. A server can send anything, so the caller must check the file's
 * identity.
 */
int op_debuginfod_fetch(struct op_debuginfod *debuginfod, const struct op_packed_key *key,
			char **path);
