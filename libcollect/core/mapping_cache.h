// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Remembers where recent samples went. Finding a process, its mapping and their series is a chain
 * of dependent loads; a sample near an earlier one of its thread needs one load here instead.
 */
#pragma once

#include "libcollect/counts/window_counts.h"
#include "libcollect/maps/processes.h"
#include "libformat/key_counts.h"

/**
 * What a sample must have in common with the earlier one, besides the mapping. The fields are
 * packed into words, so that they take few comparisons.
 */
struct op_cache_key {
	uint64_t weight;
	uint64_t task; /* the thread's id, above the pid */
	uint64_t context; /* from the top: the cgroup, the event, and the kind */
};

static inline struct op_cache_key op_cache_key(uint64_t weight, uint32_t event,
					       const struct op_plain_sample *sample)
{
	return (struct op_cache_key){ weight, (uint64_t)sample->tid << 32 | sample->pid,
				      ((uint64_t)sample->cgroup << 32 | sample->kind) |
					      event << 16 };
}

struct op_cached_mapping {
	struct op_cache_key key;
	uint32_t version; /* the entry is valid while its process has this version */
	uint32_t series;
	uint64_t start, size, offset; /* of the mapping; a free entry has size 0 */
	struct op_tally *total; /* of the process */
	const struct op_process *process;
	struct op_image_path *image_path;
	bool is_anonymous; /* so a key depends on when the JIT put the code there */
	bool has_stacks, stacks_are_cut; /* what the samples of `series` are like */
};

enum { OP_CACHE_BITS = 10, OP_CACHE_VERSIONS = 512 };

/** A zeroed one is empty. */
struct op_mapping_cache {
	struct op_cached_mapping items[1 << OP_CACHE_BITS];
	uint32_t versions[OP_CACHE_VERSIONS]; /* pids with the same remainder share a version */
};

/** Call it when a known address or a label of the process may have changed its meaning. */
static inline void op_mapping_cache_forget(struct op_mapping_cache *cache, uint32_t pid)
{
	cache->versions[pid % OP_CACHE_VERSIONS]++;
}

static inline void op_mapping_cache_forget_all(struct op_mapping_cache *cache)
{
	for (uint32_t pid = 0; pid < OP_CACHE_VERSIONS; pid++)
		op_mapping_cache_forget(cache, pid);
}

static inline uint32_t op_mapping_cache_version(const struct op_mapping_cache *cache, uint32_t pid)
{
	return cache->versions[pid % OP_CACHE_VERSIONS];
}

static inline struct op_cache_key op_cache_key_of(const struct op_sample *sample)
{
	const struct op_plain_sample plain = { .pid = sample->pid,
					       .tid = sample->tid,
					       .kind = sample->kind,
					       .cgroup = (uint32_t)sample->cgroup };

	return op_cache_key(sample->weight, sample->event, &plain);
}

/* A stack that had to be unwound would be unwound again, if its series were not the cached one. */
static inline bool op_may_use_mapping_cache(const struct op_sample *sample)
{
	return !sample->mappings && !(sample->frames && sample->user);
}

/*
 * Each megabyte of a thread's addresses gets one entry, since it seldom has two busy mappings. A
 * large mapping also gets one for a wide range, from which its other megabytes get theirs.
 */
enum { OP_CACHE_NARROW_BITS = 20, OP_CACHE_WIDE_BITS = 26 };

static inline struct op_cached_mapping *op_mapping_cache_entry(struct op_mapping_cache *cache,
							       struct op_cache_key key,
							       uint64_t address, unsigned int bits)
{
	const uint64_t mixed = (address >> bits) + ((uint64_t)bits << 48) + (key.task >> 16) +
			       ((uint32_t)key.context >> 4);

	return &cache->items[mixed * OP_GOLDEN_RATIO >> (64 - OP_CACHE_BITS)];
}

/** Remember that @sample, in @mapping, went where the latest one of @window did. */
static inline void op_mapping_cache_add(struct op_mapping_cache *cache,
					const struct op_sample *sample,
					const struct op_process *process,
					const struct op_mapping *mapping,
					const struct op_window_counts *window)
{
	const struct op_cache_key key = op_cache_key_of(sample);
	const struct op_cached_mapping entry = {
		.key = key,
		.version = op_mapping_cache_version(cache, sample->pid),
		.series = op_dict_entry_of(window->last_series)->index,
		.start = mapping->start,
		.size = mapping->end - mapping->start,
		.offset = mapping->offset,
		.total = window->last_total,
		.process = process,
		.image_path = mapping->mapped.image_path,
		.is_anonymous = mapping->anonymous,
		.has_stacks = sample->frames != NULL,
		.stacks_are_cut =
			op_series_key_of(window->last_series)->stack == OP_SERIES_CUT_STACKS,
	};

	if (entry.size >> OP_CACHE_NARROW_BITS)
		*op_mapping_cache_entry(cache, key, sample->address, OP_CACHE_WIDE_BITS) = entry;
	*op_mapping_cache_entry(cache, key, sample->address, OP_CACHE_NARROW_BITS) = entry;
}

static inline bool op_cached_mapping_holds(const struct op_mapping_cache *cache,
					   const struct op_cached_mapping *entry,
					   struct op_cache_key key, uint64_t address)
{
	/* The comparisons share one branch, since the predictor is cold when the recorder wakes. */
	return !((entry->key.weight ^ key.weight) | (entry->key.task ^ key.task) |
		 (entry->key.context ^ key.context) |
		 (entry->version ^ op_mapping_cache_version(cache, (uint32_t)key.task)) |
		 (address - entry->start >= entry->size));
}

static inline const struct op_cached_mapping *
op_mapping_cache_find(struct op_mapping_cache *cache, struct op_cache_key key, uint64_t address)
{
	struct op_cached_mapping *narrow =
		op_mapping_cache_entry(cache, key, address, OP_CACHE_NARROW_BITS);

	if (__builtin_expect(op_cached_mapping_holds(cache, narrow, key, address), 1))
		return narrow;
	const struct op_cached_mapping *wide =
		op_mapping_cache_entry(cache, key, address, OP_CACHE_WIDE_BITS);

	if (!op_cached_mapping_holds(cache, wide, key, address))
		return NULL;
	*narrow = *wide;
	return narrow;
}

/** Add one sample to the total of @cached's process. */
static inline void op_cached_add_to_total(const struct op_cached_mapping *cached)
{
	cached->total->count++;
	cached->total->weight += cached->key.weight;
}

static inline uint64_t op_cached_offset(const struct op_cached_mapping *cached, uint64_t address)
{
	return address - cached->start + cached->offset;
}
