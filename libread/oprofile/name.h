// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses the path of an OProfile sample file, which names its application, image and event. */
#pragma once

#include <stdbool.h>

#include "libutil/arena.h"
#include "libutil/macros.h"

enum op_legacy_place_kind {
	OP_LEGACY_NOWHERE,
	OP_LEGACY_PATH, /* {root}/PATH */
	OP_LEGACY_KERNEL_WORD, /* {kern}/WORD: a module, or no-vmlinux */
	OP_LEGACY_REGION, /* {anon:LABEL}/TGID.0xSTART.0xEND */
};

struct op_legacy_place {
	enum op_legacy_place_kind kind;
	const char *name; /* as reports show it: /PATH, /WORD, or LABEL (tgid:N range:A-B) */
	uint64_t tgid, start, end; /* of a region */
};

/** Stands for a thread group, thread or CPU that the samples were not separated by. */
#define OP_LEGACY_ALL UINT64_MAX

struct op_legacy_name {
	struct op_legacy_place app;
	struct op_legacy_place image; /* in a call-graph file, the caller's */
	struct op_legacy_place callee; /* OP_LEGACY_NOWHERE unless it is a call-graph file */
	const char *event;
	uint64_t count, unit_mask, tgid, tid, cpu;
};

/**
 * Parse @path, which is relative to the session. Returns 0, -EINVAL if OProfile writes no sample
 * file with such a path, or -ENOMEM. Strings are allocated in @arena.
 */
int op_legacy_name_parse(const char *path, struct op_arena *arena, struct op_legacy_name *ret);

/**
 * Parse a JIT object's path, APP/{dep}/{anon:LABEL}/TGID.jo, likewise. Only `app` and `tgid` are
 * set.
 */
int op_legacy_jit_name_parse(const char *path, struct op_arena *arena, struct op_legacy_name *ret);
