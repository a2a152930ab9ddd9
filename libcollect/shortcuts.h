// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where recent samples went. Finding a process, its mapping and their series is a chain of
 * dependent loads; a sample near an earlier one of its process needs one load here instead.
 */
#pragma once

#include "libcollect/processes.h"

struct op_shortcut {
	/* What a sample must match. */
	uint64_t weight;
	uint32_t pid, event;
	uint32_t version; /* its process's, when it was made */
	enum op_sample_kind kind;

	uint32_t series;
	const struct op_process *process; /* NULL when free */
	const struct op_mapping *mapping;
};

enum { OP_SHORTCUT_BITS = 10, OP_SHORTCUT_VERSIONS = 512 };

/** Zeroed, it is empty. */
struct op_shortcuts {
	struct op_shortcut items[1 << OP_SHORTCUT_BITS];
	uint32_t versions[OP_SHORTCUT_VERSIONS]; /* shared by the pids with one remainder */
};

/** Call it when anything about the process changes. */
static inline void op_shortcuts_forget(struct op_shortcuts *shortcuts, uint32_t pid)
{
	shortcuts->versions[pid % OP_SHORTCUT_VERSIONS]++;
}

static inline void op_shortcuts_forget_all(struct op_shortcuts *shortcuts)
{
	for (uint32_t pid = 0; pid < OP_SHORTCUT_VERSIONS; pid++)
		op_shortcuts_forget(shortcuts, pid);
}

/* A megabyte of addresses has few busy mappings. */
static inline struct op_shortcut *op_shortcut_place(struct op_shortcuts *shortcuts,
						    const struct op_sample *sample)
{
	const uint64_t mixed = (sample->address >> 20) + ((uint64_t)sample->pid << 16) +
			       ((uint64_t)sample->event << 12);

	return &shortcuts->items[mixed * OP_GOLDEN_RATIO >> (64 - OP_SHORTCUT_BITS)];
}

/** @process must not have ended: then it could be forgotten without a change. */
static inline void op_shortcuts_add(struct op_shortcuts *shortcuts, const struct op_sample *sample,
				    const struct op_process *process,
				    const struct op_mapping *mapping, uint32_t series)
{
	*op_shortcut_place(shortcuts, sample) = (struct op_shortcut){
		.weight = sample->weight,
		.pid = sample->pid,
		.event = sample->event,
		.version = shortcuts->versions[sample->pid % OP_SHORTCUT_VERSIONS],
		.kind = sample->kind,
		.series = series,
		.process = process,
		.mapping = mapping,
	};
}

static inline const struct op_shortcut *op_shortcuts_find(struct op_shortcuts *shortcuts,
							  const struct op_sample *sample)
{
	const struct op_shortcut *found = op_shortcut_place(shortcuts, sample);

	if (found->pid != sample->pid || found->event != sample->event ||
	    found->kind != sample->kind || found->weight != sample->weight ||
	    found->version != shortcuts->versions[sample->pid % OP_SHORTCUT_VERSIONS] ||
	    !found->process)
		return NULL;
	return sample->address >= found->mapping->start && sample->address < found->mapping->end ?
		       found :
		       NULL;
}
