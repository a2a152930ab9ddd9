// SPDX-License-Identifier: GPL-2.0-or-later
/* OProfile says what a sample file is about in its path below the session. */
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
	struct op_legacy_place callee; /* OP_LEGACY_NOWHERE in any other */
	const char *event;
	uint64_t count, unit_mask, tgid, tid, cpu;
};

/** Returns 0, -EINVAL if no sample file has such a @path, or -ENOMEM. Strings go in @arena. */
int op_legacy_name_parse(const char *path, struct op_arena *arena, struct op_legacy_name *ret);

/** The same for APP/{dep}/{anon:LABEL}/TGID.jo. It sets only `app` and `tgid`. */
int op_legacy_jit_name_parse(const char *path, struct op_arena *arena, struct op_legacy_name *ret);
