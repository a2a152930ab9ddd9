// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where recent samples went. Finding a process, its mapping and their series is a chain of
 * dependent loads; a sample near an earlier one of its process needs one load here instead.
 */
#pragma once

#include "libcollect/maps/processes.h"

/** What a sample must have in common with the earlier one. */
struct op_shortcut_key {
	uint64_t weight;
	uint32_t pid;
	uint16_t event, kind;
};

struct op_shortcut {
	struct op_shortcut_key key;
	uint32_t version; /* its process's, when it was made */
	uint32_t series;
	uint64_t start, size, offset; /* its mapping's; the size is 0 when free */
	/* Only for anonymous code, whose keys depend on the time. */
	const struct op_process *process;
	struct op_image_path *anonymous_site;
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

static inline struct op_shortcut_key op_shortcut_key_of(const struct op_sample *sample)
{
	return (struct op_shortcut_key){ sample->weight, sample->pid, (uint16_t)sample->event,
					 (uint16_t)sample->kind };
}

/* A megabyte of addresses has few busy mappings. */
static inline struct op_shortcut *op_shortcut_place(struct op_shortcuts *shortcuts,
						    struct op_shortcut_key key, uint64_t address)
{
	const uint64_t mixed =
		(address >> 20) + ((uint64_t)key.pid << 16) + ((uint64_t)key.event << 12);

	return &shortcuts->items[mixed * OP_GOLDEN_RATIO >> (64 - OP_SHORTCUT_BITS)];
}

static inline void op_shortcuts_add(struct op_shortcuts *shortcuts, const struct op_sample *sample,
				    const struct op_process *process,
				    const struct op_mapping *mapping, uint32_t series)
{
	const struct op_shortcut_key key = op_shortcut_key_of(sample);

	*op_shortcut_place(shortcuts, key, sample->address) = (struct op_shortcut){
		.key = key,
		.version = shortcuts->versions[sample->pid % OP_SHORTCUT_VERSIONS],
		.series = series,
		.start = mapping->start,
		.size = mapping->end - mapping->start,
		.offset = mapping->offset,
		.process = process,
		.anonymous_site = mapping->anonymous ? mapping->backing.site : NULL,
	};
}

static inline const struct op_shortcut *
op_shortcuts_find(struct op_shortcuts *shortcuts, struct op_shortcut_key key, uint64_t address)
{
	const struct op_shortcut *found = op_shortcut_place(shortcuts, key, address);
	/* One branch: each costs dearly while the predictor is cold. */
	const uint64_t differences =
		(found->key.weight ^ key.weight) | (found->key.pid ^ key.pid) |
		(uint32_t)(found->key.event ^ key.event) | (uint32_t)(found->key.kind ^ key.kind) |
		(found->version ^ shortcuts->versions[key.pid % OP_SHORTCUT_VERSIONS]) |
		(address - found->start >= found->size);

	return differences ? NULL : found;
}

static inline uint64_t op_shortcut_offset(const struct op_shortcut *shortcut, uint64_t address)
{
	return address - shortcut->start + shortcut->offset;
}
