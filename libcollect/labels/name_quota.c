// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/labels/name_quota.h"

#include <limits.h>

#include "libutil/macros.h"

#define PLACE_LIFETIME ((uint64_t)3600 * OP_NS_PER_SECOND)

/* These bound the memory, over all groups. */
enum { MAX_ADMITTED = 4096, MAX_CANDIDATES = 1024 };

struct place {
	uint64_t last_sample;
	bool is_exempt;
};

struct key {
	uint64_t group;
	char name[PATH_MAX];
};

void op_name_quota_deinit(struct op_name_quota *quota)
{
	op_dict_deinit(&quota->admitted);
	op_dict_deinit(&quota->candidates);
	op_dict_deinit(&quota->group_sizes);
}

static uint32_t *size_of_group(struct op_name_quota *quota, const void *key)
{
	quota->group_sizes.value_size = sizeof(uint32_t);
	return op_dict_add(&quota->group_sizes, key, sizeof(uint64_t), NULL);
}

/* Count one sample of a name that has no place. Has it had enough of them now? */
static bool earns_place(struct op_name_quota *quota, const struct key *key, size_t len)
{
	const uint32_t *size = size_of_group(quota, key);

	if (!size || quota->size >= MAX_ADMITTED)
		return false;
	if (*size < quota->free_names)
		return true;
	if (op_dict_len(&quota->candidates) >= MAX_CANDIDATES)
		op_dict_deinit(&quota->candidates);
	quota->candidates.value_size = sizeof(uint64_t);

	const uint32_t doublings = (*size - quota->free_names) / (quota->free_names / 8);
	uint64_t *samples = op_dict_add(&quota->candidates, key, len, NULL);

	return samples && ++*samples >= UINT64_C(2) << OP_MIN(doublings, 32U);
}

static struct place *admit(struct op_name_quota *quota, const void *key, size_t len,
			   struct place given)
{
	quota->admitted.value_size = sizeof(struct place);

	uint32_t *size = given.is_exempt ? NULL : size_of_group(quota, key);
	struct place *place =
		size || given.is_exempt ? op_dict_add(&quota->admitted, key, len, NULL) : NULL;

	if (place)
		*place = given;
	if (place && size) {
		++*size;
		quota->size++;
	}
	return place;
}

static size_t make_key(uint64_t group, const char *name, struct key *key)
{
	const size_t len = OP_MIN(strlen(name), sizeof(key->name));

	key->group = group;
	memcpy(key->name, name, len);
	return offsetof(struct key, name) + len;
}

const char *op_name_quota_label(struct op_name_quota *quota, struct op_name_request request,
				bool *is_refused)
{
	struct key key;
	size_t len = make_key(request.group, request.name, &key);
	struct place *place = op_dict_find(&quota->admitted, &key, len);

	if (!place && !request.is_exempt && !earns_place(quota, &key, len)) {
		*is_refused = request.is_exempt = true;
		len = make_key(request.group, OP_OTHER_NAMES, &key);
		place = op_dict_find(&quota->admitted, &key, len);
	}
	if (!place)
		place = admit(quota, &key, len, (struct place){ .is_exempt = request.is_exempt });
	if (!place)
		return NULL;
	place->last_sample = quota->latest = OP_MAX(quota->latest, request.time);
	return op_dict_entry_of(place)->key + offsetof(struct key, name);
}

void op_name_quota_end_window(struct op_name_quota *quota)
{
	struct op_name_quota kept = { quota->free_names, .latest = quota->latest };

	/* A name that there is no memory to keep has only to earn its place again. */
	for (size_t i = 0; i < op_dict_len(&quota->admitted); i++) {
		const struct place *place = op_dict_at(&quota->admitted, i);
		const struct op_dict_entry *entry = op_dict_entry_of(place);

		if (!place->is_exempt && quota->latest - place->last_sample < PLACE_LIFETIME)
			admit(&kept, entry->key, entry->key_len, *place);
	}
	op_name_quota_deinit(quota);
	*quota = kept;
}
