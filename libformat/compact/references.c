// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/compact/references.h"

#include <stdlib.h>

#include "libformat/runtime_frames.h"
#include "libutil/hash.h"

/* Keys are recorded in granules of 128, so that looking up a whole function takes few probes. */
enum { BIT_COUNT = 1 << 22, GRANULE_SHIFT = 7, MAX_PROBES = 4096 };

/* This granule number stands for the image itself. No real key has it. */
#define WHOLE_IMAGE UINT64_MAX

struct op_references {
	uint64_t salt;
	uint8_t bits[BIT_COUNT / 8];
};

struct op_references *op_references_create(uint64_t salt)
{
	struct op_references *references = calloc(1, sizeof(*references));

	if (references)
		references->salt = salt;
	return references;
}

/* The hash decides which names stay in the files, so it must be the same on every machine. */
static uint64_t hash_image(const struct op_references *references, const struct op_id *image)
{
	return op_hash_u64(references->salt << 32 ^ op_crc32(0, image, sizeof(*image)));
}

/* Keys this high are in no file. They get granules that are as wide as a runtime's function. */
static uint64_t granule_of(uint64_t key)
{
	const uint64_t high = UINT64_C(1) << 48;

	return key < high ? key >> GRANULE_SHIFT : high + (key >> OP_RUNTIME_LINE_BITS);
}

static void add(struct op_references *references, uint64_t image, uint64_t granule)
{
	uint64_t hash = op_hash_u64(image ^ granule);

	for (int i = 0; i < 2; i++, hash >>= 32)
		references->bits[hash % BIT_COUNT / 8] |= (uint8_t)(1 << hash % 8);
}

static bool has(const struct op_references *references, uint64_t image, uint64_t granule)
{
	uint64_t hash = op_hash_u64(image ^ granule);

	for (int i = 0; i < 2; i++, hash >>= 32) {
		if (!(references->bits[hash % BIT_COUNT / 8] & 1 << hash % 8))
			return false;
	}
	return true;
}

static void add_frames(struct op_references *references, const struct op_block *block)
{
	uint32_t latest = UINT32_MAX;
	uint64_t image = 0;

	for (size_t i = 0; i < block->image_count; i++)
		add(references, hash_image(references, &block->images[i].id), WHOLE_IMAGE);
	for (size_t i = 0; i < block->node_count; i++) {
		if (block->nodes[i].image != latest) {
			latest = block->nodes[i].image;
			image = hash_image(references, &block->images[latest].id);
		}
		add(references, image, granule_of(block->nodes[i].key));
	}
}

void op_references_add_block(struct op_references *references, const struct op_block *block)
{
	const uint64_t image = hash_image(references, &block->image);

	add(references, image, WHOLE_IMAGE);
	add_frames(references, block);
	for (size_t i = 0; i < block->series_count; i++) {
		const struct op_series *series = &block->series[i];
		struct op_id app;

		if (op_id_parse(op_labels_get(series->labels, OP_LABEL_APP_ID) ?: "", &app))
			add(references, hash_image(references, &app), WHOLE_IMAGE);
		for (size_t j = 0; block->kind == OP_BLOCK_FLAT && j < series->len; j++)
			add(references, image, granule_of(series->entries[j].key));
	}
}

bool op_references_have_image(const struct op_references *references, const struct op_id *image)
{
	return has(references, hash_image(references, image), WHOLE_IMAGE);
}

bool op_references_have_name(const struct op_references *references, const struct op_id *image,
			     const struct op_name *name)
{
	const uint64_t hash = hash_image(references, image);
	const uint64_t first = granule_of(name->start);
	const uint64_t last = granule_of(name->start + name->size);

	if (!has(references, hash, WHOLE_IMAGE))
		return false;
	for (uint64_t granule = first; granule <= last; granule++) {
		if (granule - first == MAX_PROBES || has(references, hash, granule))
			return true;
	}
	return false;
}
