// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/key_counts.h"

enum { MIN_BATCH = 256 };

struct op_tally op_entries_tally(const struct op_entry *entries, size_t len)
{
	struct op_tally sum = { 0 };

	for (size_t i = 0; i < len; i++)
		op_tally_add(&sum, op_entry_tally(&entries[i]));
	return sum;
}

double op_tally_percent(struct op_tally part, struct op_tally whole)
{
	if (whole.weight)
		return 100.0 * (double)part.weight / (double)whole.weight;
	return whole.count ? 100.0 * (double)part.count / (double)whole.count : 0;
}

int op_tally_compare(struct op_tally a, struct op_tally b)
{
	return a.weight != b.weight ? OP_COMPARE(a.weight, b.weight) : OP_COMPARE(a.count, b.count);
}

/*
 * Merge @more into the sorted entries. @more is sorted too, but may repeat a key. The old entries
 * move up to make room, since a second array would have to be faulted in.
 */
static bool merge(struct op_key_counts *counts, const struct op_entry *more, size_t more_len)
{
	const size_t old_len = counts->entries.len;
	size_t len = 0;

	if (!op_array_reserve(&counts->entries, old_len + more_len))
		return false;
	struct op_entry *merged = counts->entries.items;
	const struct op_entry *old = memmove(merged + more_len, merged, old_len * sizeof(*old));

	for (size_t i = 0, j = 0; i < old_len || j < more_len;) {
		bool old_first = j == more_len || (i < old_len && old[i].key <= more[j].key);
		const struct op_entry next = old_first ? old[i++] : more[j++];

		if (len && merged[len - 1].key == next.key) {
			op_increase(&merged[len - 1].count, next.count);
			op_increase(&merged[len - 1].weight, next.weight);
		} else {
			merged[len++] = next;
		}
	}
	counts->entries.len = len;
	return true;
}

bool op_key_counts_merge_pending(struct op_key_counts *counts)
{
	if (!counts->pending.len)
		return true;
	_Static_assert(offsetof(struct op_entry, key) == 0, "they are sorted by their first word");
	op_sort_by_u64(counts->pending.items, counts->pending.len, sizeof(struct op_entry));
	if (!merge(counts, counts->pending.items, counts->pending.len))
		return false;
	op_array_deinit(&counts->pending);
	return true;
}

bool op_key_counts_add(struct op_key_counts *counts, uint64_t key, struct op_tally tally)
{
	if (!op_array_push(&counts->pending, (struct op_entry){ key, tally.count, tally.weight }))
		return false;
	return counts->pending.len < MIN_BATCH + counts->entries.len / 2 ||
	       op_key_counts_merge_pending(counts);
}

bool op_key_counts_add_sorted(struct op_key_counts *counts, const struct op_entry *entries,
			      size_t len)
{
	/*
	 * Merging copies every stored entry, so a short list is queued and merged later with
	 * others.
	 */
	if (len > counts->entries.len / 16)
		return merge(counts, entries, len);
	for (size_t i = 0; i < len; i++) {
		if (!op_key_counts_add(counts, entries[i].key, op_entry_tally(&entries[i])))
			return false;
	}
	return true;
}

void op_key_counts_deinit(struct op_key_counts *counts)
{
	op_array_deinit(&counts->entries);
	op_array_deinit(&counts->pending);
}
