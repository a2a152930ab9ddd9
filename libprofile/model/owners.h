// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who the samples belong to. An owner is a program, a process, a thread's name or a cgroup, and a
 * profile that is loaded by one of those kinds keeps each owner's samples in buckets of their own.
 */
#pragma once

#include "libformat/key_counts.h"
#include "libutil/dict.h"

struct op_profile_event;

enum op_owner_kind {
	OP_OWNER_NONE,
	OP_OWNER_PROGRAM,
	OP_OWNER_PROCESS,
	OP_OWNER_THREAD,
	OP_OWNER_CGROUP,
	OP_OWNER_KINDS
};

/** The word for each kind from OP_OWNER_PROGRAM on, and then NULL. */
extern const char *const op_owner_words[OP_OWNER_KINDS];

static inline const char *op_owner_word(enum op_owner_kind kind)
{
	return op_owner_words[kind - OP_OWNER_PROGRAM];
}

/** The name of the owner of samples that lack the label. */
#define OP_OWNER_NOT_RECORDED "[not recorded]"

struct op_owner {
	const char *name; /* a program's path, a cgroup's path, or a name that the kernel gave */
	uint64_t pid; /* of a process whose samples were separated by thread; else 0 */
	const char *label; /* the name, with the pid if there is one */
};

/** What tells one process from every other. It is hashed as bytes. */
struct op_process_id {
	uint64_t namesakes; /* the address of the op_owner of all the processes of its name */
	uint64_t host; /* the address of the interned name */
	uint64_t pid, started;
};

/** One process's samples of one event, as the totals by process have them. */
struct op_process_total {
	const struct op_profile_event *event;
	struct op_process_id id;
	struct op_tally tally;
};

/** A zeroed one is empty. */
struct op_owners {
	enum op_owner_kind kind;
	struct op_dict all; /* of struct op_owner */
	struct op_dict processes; /* of struct op_process_total; only for OP_OWNER_PROCESS */
	struct op_dict names;
};

void op_owners_deinit(struct op_owners *owners);

/** Find or add the owner of a series with @labels. Returns NULL when memory runs out. */
const struct op_owner *op_owners_find(struct op_owners *owners, struct op_labels labels);
/** Likewise for a @kind that need not be the one that the profile was loaded by. */
const struct op_owner *op_owners_find_of_kind(struct op_owners *owners, enum op_owner_kind kind,
					      struct op_labels labels);

/**
 * Add one series of a block of totals by process, from a run on @host, which is interned or NULL.
 * Returns false when memory runs out.
 */
bool op_owners_add_process(struct op_owners *owners, const struct op_profile_event *event,
			   const char *host, const struct op_series *series);

/** Order owners by name, and then by pid. If one is NULL, both must be. */
int op_owner_compare(const struct op_owner *a, const struct op_owner *b);
