// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/compact/references.h"

#include <stdlib.h>

#include "libformat/codec/skim.h"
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

struct adder {
	struct op_skimmer skimmer;
	struct op_references *references;
	uint64_t image; /* the hash of the image that the keys are in */
};

static void add_image(struct op_skimmer *skimmer, const struct op_id *image)
{
	struct adder *adder = OP_CONTAINER_OF(skimmer, struct adder, skimmer);

	adder->image = hash_image(adder->references, image);
	add(adder->references, adder->image, WHOLE_IMAGE);
}

static void add_key(struct op_skimmer *skimmer, uint64_t key)
{
	struct adder *adder = OP_CONTAINER_OF(skimmer, struct adder, skimmer);

	add(adder->references, adder->image, granule_of(key));
}

int op_references_add_block(struct op_references *references, struct op_unpacker *unpacker,
			    const struct op_chunk *chunk, struct op_error *err)
{
	struct adder adder = { { add_image, add_key }, references, 0 };
	const int result = op_skim_block(unpacker, chunk, &adder.skimmer, err);

	if (result == OP_DAMAGED)
		memset(references->bits, UINT8_MAX, sizeof(references->bits));
	return OP_MIN(result, 0);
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
