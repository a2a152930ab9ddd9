// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Remembers where recent samples went. Finding a process, its mapping and their series is a chain
 * of dependent loads; a sample near an earlier one of its process needs one load here instead.
 */
#pragma once

#include "libcollect/maps/processes.h"

/** What a sample must have in common with the earlier one, besides the mapping. */
struct op_cache_key {
	uint64_t weight;
	uint32_t pid;
	uint16_t event, kind;
};

struct op_cached_mapping {
	struct op_cache_key key;
	uint32_t version; /* the entry is valid while its process has this version */
	uint32_t series;
	uint64_t start, size, offset; /* of the mapping; a free entry has size 0 */
	/* These two are for anonymous code, whose key depends on when the JIT put it there. */
	const struct op_process *process;
	struct op_image_path *anonymous_image;
};

enum { OP_CACHE_BITS = 10, OP_CACHE_VERSIONS = 512 };

/** A zeroed one is empty. */
struct op_mapping_cache {
	struct op_cached_mapping items[1 << OP_CACHE_BITS];
	uint32_t versions[OP_CACHE_VERSIONS]; /* pids with the same remainder share a version */
};

/** Call it when anything about the process changes. */
static inline void op_mapping_cache_forget(struct op_mapping_cache *cache, uint32_t pid)
{
	cache->versions[pid % OP_CACHE_VERSIONS]++;
}

static inline void op_mapping_cache_forget_all(struct op_mapping_cache *cache)
{
	for (uint32_t pid = 0; pid < OP_CACHE_VERSIONS; pid++)
		op_mapping_cache_forget(cache, pid);
}

static inline struct op_cache_key op_cache_key_of(const struct op_sample *sample)
{
	return (struct op_cache_key){ sample->weight, sample->pid, (uint16_t)sample->event,
				      (uint16_t)sample->kind };
}

/* Each megabyte of a process's addresses gets one entry, since it seldom has two busy mappings. */
static inline struct op_cached_mapping *
op_mapping_cache_entry(struct op_mapping_cache *cache, struct op_cache_key key, uint64_t address)
{
	const uint64_t mixed =
		(address >> 20) + ((uint64_t)key.pid << 16) + ((uint64_t)key.event << 12);

	return &cache->items[mixed * OP_GOLDEN_RATIO >> (64 - OP_CACHE_BITS)];
}

static inline void op_mapping_cache_add(struct op_mapping_cache *cache,
					const struct op_sample *sample,
					const struct op_process *process,
					const struct op_mapping *mapping, uint32_t series)
{
	const struct op_cache_key key = op_cache_key_of(sample);

	*op_mapping_cache_entry(cache, key, sample->address) = (struct op_cached_mapping){
		.key = key,
		.version = cache->versions[sample->pid % OP_CACHE_VERSIONS],
		.series = series,
		.start = mapping->start,
		.size = mapping->end - mapping->start,
		.offset = mapping->offset,
		.process = process,
		.anonymous_image = mapping->anonymous ? mapping->mapped.image_path : NULL,
	};
}

static inline const struct op_cached_mapping *
op_mapping_cache_find(struct op_mapping_cache *cache, struct op_cache_key key, uint64_t address)
{
	const struct op_cached_mapping *found = op_mapping_cache_entry(cache, key, address);
	/* The comparisons share one branch, since the predictor is cold when the recorder wakes. */
	const uint64_t differences =
		(found->key.weight ^ key.weight) | (found->key.pid ^ key.pid) |
		(uint32_t)(found->key.event ^ key.event) | (uint32_t)(found->key.kind ^ key.kind) |
		(found->version ^ cache->versions[key.pid % OP_CACHE_VERSIONS]) |
		(address - found->start >= found->size);

	return differences ? NULL : found;
}

static inline uint64_t op_cached_offset(const struct op_cached_mapping *cached, uint64_t address)
{
	return address - cached->start + cached->offset;
}
