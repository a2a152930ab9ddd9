// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/formats/gmon_records.h"

#include <inttypes.h>

enum { TAG_HISTOGRAM, TAG_ARC };
enum { FORMAT_VERSION = 1, SPARE_BYTES = 12, SAMPLES_PER_UNIT = 1 };
/*
 * A gap without samples of this many bytes ends a histogram. The limit is higher inside a function,
 * since `gprof -c` needs each function in one histogram.
 */
enum { GAP_BETWEEN_FUNCTIONS = 4096, GAP_ANYWHERE = 1 << 20 };

#define MAX_ARC_COUNT (UINT64_C(1) << 48)

void gmon_records_deinit(struct gmon_records *records)
{
	op_array_deinit(&records->bins);
	op_array_deinit(&records->arcs);
}

static int compare_bins(const void *a, const void *b)
{
	return OP_COMPARE(((const struct gmon_bin *)a)->address,
			  ((const struct gmon_bin *)b)->address);
}

static int compare_arcs(const void *left, const void *right)
{
	const struct gmon_arc *a = left, *b = right;

	return OP_COMPARE(a->from, b->from) ?: OP_COMPARE(a->to, b->to);
}

static int fail_too_many(uint64_t address, struct op_error *err)
{
	return op_hint(err,
		       op_fail(err, EOVERFLOW, "the count at 0x%" PRIx64 " is too large for gprof",
			       address),
		       "Select a shorter time with since: and until:, or use another format.");
}

static int merge_bins(struct gmon_records *records, struct op_error *err)
{
	struct gmon_bin *bins = records->bins.items;
	size_t kept = 0;

	op_array_sort(&records->bins, compare_bins);
	for (size_t i = 0; i < records->bins.len; i++) {
		if (kept && bins[kept - 1].address == bins[i].address)
			bins[kept - 1].count =
				op_add_saturating(bins[kept - 1].count, bins[i].count);
		else
			bins[kept++] = bins[i];
		if (bins[kept - 1].count > GMON_MAX_BIN_COUNT)
			return fail_too_many(bins[i].address, err);
	}
	records->bins.len = kept;
	return 0;
}

static int merge_arcs(struct gmon_records *records, struct op_error *err)
{
	struct gmon_arc *last = NULL;

	op_array_sort(&records->arcs, compare_arcs);
	for (size_t i = 0; i < records->arcs.len; i++) {
		struct gmon_arc *arc = &records->arcs.items[i];

		if (last && !compare_arcs(last, arc)) {
			arc->count = op_add_saturating(arc->count, last->count);
			last->count = 0;
		}
		if (arc->count > MAX_ARC_COUNT)
			return fail_too_many(arc->from, err);
		last = arc;
	}
	return 0;
}

struct encoder {
	const struct gmon_records *records;
	struct op_output *out;
};

static void put(const struct encoder *e, uint64_t value, unsigned width)
{
	if (e->records->big_endian)
		value = __builtin_bswap64(value) >> (64 - 8 * width);
	op_buffer_add_le(&e->out->text, value, width);
}

/*
 * Write one histogram record, and subtract what it holds from @bins. Returns true if some bin has a
 * count left for another record.
 */
static bool write_histogram(const struct encoder *e, struct gmon_bin *bins, size_t count)
{
	/* The unit's name, and its abbreviation in the last byte: gprof prints `1/call`. */
	static const char unit[16] = { 's', 'a', 'm', 'p', 'l', 'e', 's', [15] = '1' };
	uint64_t next = bins[0].address, end = bins[count - 1].address + GMON_BIN_BYTES;
	bool left = false;

	put(e, TAG_HISTOGRAM, 1);
	put(e, next, e->records->word_size);
	put(e, end, e->records->word_size);
	put(e, (end - next) / GMON_BIN_BYTES, 4);
	put(e, SAMPLES_PER_UNIT, 4);
	op_buffer_add(&e->out->text, unit, sizeof(unit));
	for (size_t i = 0; i < count && op_output_continue(e->out); i++, next += GMON_BIN_BYTES) {
		uint64_t taken = OP_MIN(bins[i].count, UINT16_MAX);

		for (; next < bins[i].address; next += GMON_BIN_BYTES)
			put(e, 0, 2);
		put(e, taken, 2);
		bins[i].count -= taken;
		left |= bins[i].count != 0;
	}
	return left;
}

static bool ends_histogram(const struct gmon_bin *bin)
{
	bool same_function = bin[0].function == bin[1].function;

	return bin[1].address - bin[0].address >
	       (same_function ? GAP_ANYWHERE : GAP_BETWEEN_FUNCTIONS);
}

static void write_arc(const struct encoder *e, struct gmon_arc arc)
{
	while (arc.count && op_output_continue(e->out)) {
		uint64_t taken = OP_MIN(arc.count, UINT32_MAX);

		put(e, TAG_ARC, 1);
		put(e, arc.from, e->records->word_size);
		put(e, arc.to, e->records->word_size);
		put(e, taken, 4);
		arc.count -= taken;
	}
}

int gmon_records_write(struct gmon_records *records, struct op_error *err, struct op_output *out)
{
	static const char spare[SPARE_BYTES];
	struct encoder e = { records, out };

	OP_TRY(merge_bins(records, err));
	OP_TRY(merge_arcs(records, err));
	op_output_add(out, "gmon");
	put(&e, FORMAT_VERSION, 4);
	op_buffer_add(&out->text, spare, sizeof(spare));
	for (size_t first = 0, end = 1; end <= records->bins.len; end++) {
		if (end < records->bins.len && !ends_histogram(&records->bins.items[end - 1]))
			continue;
		while (write_histogram(&e, &records->bins.items[first], end - first))
			;
		first = end;
	}
	for (size_t i = 0; i < records->arcs.len; i++)
		write_arc(&e, records->arcs.items[i]);
	return 0;
}
