// SPDX-License-Identifier: GPL-2.0-or-later
/* Fetching files by build-id from the servers in DEBUGINFOD_URLS. There is no default server. */
#pragma once

#include "libformat/archive/packed.h"

/** May be used from several threads at once. */
struct op_debuginfod;

/** NULL if DEBUGINFOD_URLS names no server, or this build has no support. It loads nothing yet. */
struct op_debuginfod *op_debuginfod_create(void);
void op_debuginfod_destroy(struct op_debuginfod *debuginfod);

/**
 * A descriptor of the file in the client's cache, and its path, which the caller frees; or -1.
 * What a server sends can be anything, so the caller must check its identity.
 */
int op_debuginfod_fetch(struct op_debuginfod *debuginfod, const struct op_packed_key *key,
			char **path);
