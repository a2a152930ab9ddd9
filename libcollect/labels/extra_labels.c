// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/labels/extra_labels.h"

/*
 * A set of `len` labels: `label` plus the set `rest`. It is hashed whole, so must have no padding.
 */
struct link {
	struct op_label label;
	uint32_t rest, len;
};

static const struct link *link_of(const struct op_extra_labels *extra, uint32_t set)
{
	return (const void *)extra->sets.entries.items[set - 1]->key;
}

void op_extra_labels_deinit(struct op_extra_labels *extra)
{
	op_dict_deinit(&extra->sets);
}

bool op_extra_labels_add(struct op_extra_labels *extra, struct op_label label, uint32_t *set)
{
	const struct link link = { label, *set, *set ? link_of(extra, *set)->len + 1 : 1 };

	if (!label.value || link.len > OP_MAX_EXTRA_LABELS)
		return false;
	const void *entry = op_dict_add(&extra->sets, &link, sizeof(link), NULL);

	if (entry)
		*set = op_dict_entry_of(entry)->index + 1;
	return entry != NULL;
}

size_t op_extra_labels_list(const struct op_extra_labels *extra, uint32_t set,
			    struct op_label labels[OP_MAX_EXTRA_LABELS])
{
	size_t len = 0;

	for (; set; set = link_of(extra, set)->rest)
		labels[len++] = link_of(extra, set)->label;
	return len;
}
