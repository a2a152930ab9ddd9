// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/gmon_bins.h"

#include "libformat/limits.h"
#include "libimage/symbols/names.h"

enum {
	UNIT = 2, /* gprof measures addresses in units of this many bytes */
	PADDING = 16, /* a shorter gap between two functions is alignment, not nameless code */
	BATCH = 1 << 18, /* addresses that are named at once */
};

/* The code from `start` up to the next region. It belongs to one function, or to none. */
struct region {
	uint64_t start;
	uint64_t end; /* of the function itself; UINT64_MAX for none */
};

struct part {
	uint64_t address, width;
};

struct bin_splitter {
	struct op_binary *binary;
	const struct op_code_map *code;
	struct op_error *err;
	OP_ARRAY(uint64_t) keys;
	OP_ARRAY(struct region) functions, regions;
	OP_ARRAY(struct part) parts;
};

static void bin_splitter_deinit(struct bin_splitter *s)
{
	op_array_deinit(&s->keys);
	op_array_deinit(&s->functions);
	op_array_deinit(&s->regions);
	op_array_deinit(&s->parts);
}

static uint64_t whole_units(uint64_t address)
{
	return address - address % UNIT;
}

/* Advance *@address to the next byte of code. Returns false if there is none before @end. */
static bool next_code(const struct bin_splitter *s, uint64_t *address, uint64_t end)
{
	const struct op_code_range *range = op_code_map_from(s->code, *address);

	*address = range ? OP_MAX(*address, range->start) : UINT64_MAX;
	return *address < end;
}

static int name_batch(struct bin_splitter *s)
{
	OP_AUTO(op_name_list_deinit) struct op_name_list list = { 0 };
	size_t count = op_sort_unique_u64(s->keys.items, s->keys.len);

	s->keys.len = 0;
	OP_TRY(op_binary_name_keys(s->binary, OP_IMAGE_FILE, "", s->keys.items, count, s->err,
				   &list));
	for (size_t i = 0; i < list.names.len; i++) {
		const struct op_name *name = &list.names.items[i];
		uint64_t start = op_image_address(op_binary_image(s->binary), name->start);

		if (!op_array_push(&s->functions, (struct region){ start, start + name->size }))
			return op_fail_memory(s->err);
	}
	return 0;
}

/*
 * Look up the functions in the bins, and their neighbours, which show whether a gap is only
 * padding.
 */
static int find_functions(struct bin_splitter *s, const struct op_gmon_file *file)
{
	uint64_t at = 0, key;

	for (size_t i = 0; i < file->bins.len; i++) {
		const struct op_gmon_bin *bin = &file->bins.items[i];
		uint64_t from = bin->start - OP_MIN(bin->start, PADDING);

		for (at = OP_MAX(at, from); next_code(s, &at, op_add_saturating(bin->end, PADDING));
		     at++) {
			if (op_binary_address_key(s->binary, at, &key) &&
			    !op_array_push(&s->keys, key))
				return op_fail_memory(s->err);
			if (s->keys.len == BATCH)
				OP_TRY(name_batch(s));
		}
	}
	return name_batch(s);
}

static bool lay_out_regions(struct bin_splitter *s)
{
	op_array_sort(&s->functions, op_compare_u64);
	const struct region *functions = s->functions.items;
	const size_t count = s->functions.len;

	if (!op_array_push(&s->regions, (struct region){ 0, UINT64_MAX }))
		return false;
	for (size_t i = 0; i < count; i++) {
		uint64_t next = i + 1 < count ? functions[i + 1].start : UINT64_MAX;
		struct region gap = { functions[i].end, UINT64_MAX };

		if (!op_array_push(&s->regions, functions[i]) ||
		    (next >= op_add_saturating(gap.start, PADDING) &&
		     !op_array_push(&s->regions, gap)))
			return false;
	}
	return true;
}

/*
 * Split the code in @bin into one part for each region. The search begins at @region, which must
 * start at or before the bin.
 */
static bool cut_bin(struct bin_splitter *s, const struct op_gmon_bin *bin,
		    const struct region *region)
{
	const struct region *last = &s->regions.items[s->regions.len - 1];

	s->parts.len = 0;
	for (uint64_t at = bin->start, end; next_code(s, &at, bin->end); at = end) {
		while (region < last && whole_units(region[1].start) <= at)
			region++;
		end = OP_MIN(bin->end, op_code_map_from(s->code, at)->end);
		if (region < last)
			end = OP_MIN(end, whole_units(region[1].start));
		/* The share of the padding goes to the function's last instruction. */
		uint64_t inside = at < region->end ? at : whole_units(region->end - 1);
		struct part part = { OP_MAX(inside, region->start), end - at };

		if (!op_code_map_contains(s->code, &part.address))
			part.address = at;
		if (!op_array_push(&s->parts, part))
			return false;
	}
	return true;
}

/*
 * Divide @count among the bin's parts by their width. The running sums are rounded rather than each
 * share, so that the shares add up to @count.
 */
static bool share_bin(const struct bin_splitter *s, uint64_t count, struct op_pc_samples *samples)
{
	const uint64_t weight = count * OP_MAX(samples->period_ns, 1);
	uint64_t width = 0, covered = 0, given_count = 0, given_weight = 0;

	for (size_t i = 0; i < s->parts.len; i++)
		width += s->parts.items[i].width;
	for (size_t i = 0; given_count < count; i++) {
		covered += s->parts.items[i].width;
		double fraction = (double)covered / (double)width;
		uint64_t due_count = (uint64_t)((double)count * fraction + 0.5);
		uint64_t due_weight = (uint64_t)((double)weight * fraction + 0.5);

		if (due_count == given_count)
			continue;
		if (due_count == count)
			due_weight = weight;
		if (!op_array_push(&samples->hits, (struct op_entry){ s->parts.items[i].address,
								      due_count - given_count,
								      due_weight - given_weight }))
			return false;
		given_count = due_count;
		given_weight = due_weight;
	}
	samples->inside += count;
	return true;
}

int op_gmon_share_bins(struct op_gmon_file *file, struct op_binary *binary,
		       const struct op_code_map *code, struct op_error *err,
		       struct op_pc_samples *samples)
{
	OP_AUTO(bin_splitter_deinit) struct bin_splitter s = { .binary = binary,
							       .code = code,
							       .err = err };
	size_t first = 0, part_count = 0;

	op_array_sort(&file->bins, op_compare_u64);
	OP_TRY(find_functions(&s, file));
	if (!lay_out_regions(&s))
		return op_fail_memory(err);
	for (size_t i = 0; i < file->bins.len; i++) {
		const struct op_gmon_bin *bin = &file->bins.items[i];

		while (first + 1 < s.regions.len && s.regions.items[first + 1].start <= bin->start)
			first++;
		if (!cut_bin(&s, bin, &s.regions.items[first]))
			return op_fail_memory(err);
		part_count += s.parts.len;
		if (part_count > OP_LIMIT_ENTRIES)
			return op_fail(err, E2BIG, "its bins have over %d parts", OP_LIMIT_ENTRIES);
		if (!s.parts.len)
			op_pc_samples_drop(samples, bin->start, bin->count);
		else if (!share_bin(&s, bin->count, samples))
			return op_fail_memory(err);
	}
	return 0;
}
