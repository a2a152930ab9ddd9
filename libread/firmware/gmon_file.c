// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/gmon_file.h"

#include "libformat/limits.h"
#include "libutil/cleanup.h"
#include "libutil/cursor.h"

enum { TAG_HISTOGRAM, TAG_ARC, TAG_BLOCK_COUNTS };
enum { TAGGED_VERSION = 1, BSD44_VERSION = 0x51879, SPARE_BYTES = 12, DIMENSION_BYTES = 16 };

struct decoder {
	struct op_cursor in;
	const char *name;
	unsigned word_size;
	uint64_t samples;
	struct op_gmon_file *file;
	struct op_error *err;
};

static uint64_t read_word(struct decoder *d)
{
	return op_cursor_word(&d->in, d->word_size);
}

static int fail_damaged(const struct decoder *d, const char *cause)
{
	return op_hint(d->err,
		       op_fail(d->err, EBADMSG, "%s: %s at byte %zu", d->name, cause, d->in.pos),
		       "Copy the gmon.out from the target again, in binary mode.");
}

static int check_whole(const struct decoder *d)
{
	return d->in.failed ? fail_damaged(d, "cut short") : 0;
}

static int check_limits(const struct decoder *d)
{
	if (d->file->bins.len + 2 * d->file->arcs.len < OP_LIMIT_ENTRIES &&
	    d->samples <= OP_LIMIT_PC_SAMPLES)
		return 0;
	return op_hint(d->err,
		       op_fail(d->err, E2BIG, "%s has too many samples, bins or arcs", d->name),
		       "Import the runs that it sums one by one.");
}

/* Where bin @index starts. As in gprof, that is a whole number of two-byte units. */
static uint64_t bin_edge(const struct op_gmon_file *file, uint64_t index, uint32_t bin_count)
{
	uint64_t bytes = file->high - file->low, unit = bytes / 2 < bin_count ? 1 : 2;
	uint64_t units = bytes / unit;

	return unit * (file->low / unit + units / bin_count * index +
		       units % bin_count * index / bin_count);
}

static int read_bins(struct decoder *d, uint32_t bin_count, uint32_t rate)
{
	struct op_gmon_file *file = d->file;

	OP_TRY(check_whole(d));
	if (file->low > file->high || (bin_count && file->low == file->high))
		return fail_damaged(d, "a histogram has no range of addresses");
	if (rate > OP_NS_PER_SECOND || (file->histogram_count++ && rate != file->rate))
		return fail_damaged(d, "a histogram's rate is impossible, or unlike the first's");
	if (bin_count > op_cursor_left(&d->in) / 2)
		return fail_damaged(d, "cut short in the histogram");
	file->rate = rate;
	for (uint32_t i = 0; i < bin_count; i++) {
		struct op_gmon_bin bin = { .count = op_cursor_u16(&d->in) };

		if (!bin.count)
			continue;
		bin.start = bin_edge(file, i, bin_count);
		bin.end = OP_MAX(bin_edge(file, i + UINT64_C(1), bin_count), bin.start + 1);
		d->samples += bin.count;
		OP_TRY(check_limits(d));
		if (!op_array_push(&file->bins, bin))
			return op_fail_memory(d->err);
	}
	return 0;
}

static int read_arc(struct decoder *d)
{
	struct op_pc_arc arc;

	arc.from = read_word(d);
	arc.to = read_word(d);
	arc.calls = d->file->tagged ? op_cursor_u32(&d->in) : read_word(d);
	OP_TRY(check_whole(d));
	OP_TRY(check_limits(d));
	return !arc.calls || op_array_push(&d->file->arcs, arc) ? 0 : op_fail_memory(d->err);
}

static int read_tagged_histogram(struct decoder *d)
{
	char dimension[DIMENSION_BYTES];

	d->file->low = read_word(d);
	d->file->high = read_word(d);
	uint32_t bin_count = op_cursor_u32(&d->in);
	uint32_t rate = op_cursor_u32(&d->in);

	op_cursor_copy(&d->in, dimension, sizeof(dimension));
	return read_bins(d, bin_count, memcmp(dimension, "seconds", 7) == 0 ? rate : 0);
}

static int skip_block_counts(struct decoder *d)
{
	d->file->has_block_counts = true;
	op_cursor_bytes(&d->in, (uint64_t)op_cursor_u32(&d->in) * 2 * d->word_size);
	return check_whole(d);
}

static int read_tagged(struct decoder *d)
{
	op_cursor_bytes(&d->in, strlen("gmon"));
	uint32_t version = op_cursor_u32(&d->in);

	op_cursor_bytes(&d->in, SPARE_BYTES);
	OP_TRY(check_whole(d));
	if (version != TAGGED_VERSION)
		return op_hint(d->err,
			       op_fail(d->err, ENOTSUP, "%s is a gmon.out of version %u, not 1",
				       d->name, (unsigned)version),
			       "Convert it with a gprof that reads it: gprof --sum.");
	while (op_cursor_left(&d->in)) {
		uint8_t tag = op_cursor_u8(&d->in);

		if (tag == TAG_HISTOGRAM)
			OP_TRY(read_tagged_histogram(d));
		else if (tag == TAG_ARC)
			OP_TRY(read_arc(d));
		else if (tag == TAG_BLOCK_COUNTS)
			OP_TRY(skip_block_counts(d));
		else
			return fail_damaged(d, "a record of no known kind");
	}
	return 0;
}

static int read_bsd(struct decoder *d)
{
	d->file->low = read_word(d);
	d->file->high = read_word(d);
	uint32_t histogram_end = op_cursor_u32(&d->in), rate = 0;
	struct op_cursor ahead = d->in;

	if (op_cursor_u32(&ahead) == BSD44_VERSION) {
		d->in = ahead;
		rate = op_cursor_u32(&d->in);
		op_cursor_bytes(&d->in, SPARE_BYTES);
	} else if (d->in.failed || histogram_end < d->in.pos || histogram_end > d->in.len ||
		   histogram_end % 2 || d->file->low >= d->file->high) {
		return op_hint(
			d->err,
			op_fail(d->err, EBADMSG,
				"%s is neither a whole gmon.out nor a text list of addresses",
				d->name),
			"With --image, each input must be one of those.");
	}
	if (histogram_end < d->in.pos)
		return fail_damaged(d, "the histogram has a negative size");
	OP_TRY(read_bins(d, (histogram_end - (uint32_t)d->in.pos) / 2, rate));
	while (op_cursor_left(&d->in))
		OP_TRY(read_arc(d));
	return 0;
}

static int decode(struct decoder d)
{
	d.file->tagged = op_gmon_is_tagged(d.in.data, d.in.len);
	return d.file->tagged ? read_tagged(&d) : read_bsd(&d);
}

static bool decodes_as(struct decoder d, unsigned word_size, bool big_endian)
{
	OP_AUTO(op_gmon_file_deinit) struct op_gmon_file file = { 0 };

	d.word_size = word_size;
	d.in.big_endian = big_endian;
	d.file = &file;
	d.err = NULL;
	return decode(d) == 0 && file.bins.len + file.arcs.len;
}

bool op_gmon_is_tagged(const void *data, size_t len)
{
	/*
	 * The zero bytes of the version field tell a gmon.out from a text list whose title starts
	 * with "gmon".
	 */
	return len >= 4 && memcmp(data, "gmon", 4) == 0 && (len < 8 || memchr(data, 0, 8));
}

int op_gmon_file_decode(const void *data, size_t len, const char *name,
			const struct op_image *image, struct op_error *err,
			struct op_gmon_file *file)
{
	static const char *const orders[] = { "little-endian", "big-endian" };
	struct decoder d = { op_cursor_over(data, len), name, image->word_size, 0, file, err };

	d.in.big_endian = image->big_endian;
	int result = decode(d);

	for (unsigned form = 0; result < 0 && result != -ENOMEM && form < 4; form++) {
		unsigned word_size = form & 2 ? 8 : 4;

		if (decodes_as(d, word_size, form & 1))
			return op_hint(
				err,
				op_fail(err, EBADMSG,
					"%s reads as a %u-bit %s gmon.out, but %s is %u-bit %s",
					name, 8 * word_size, orders[form & 1], image->name,
					8 * d.word_size, orders[image->big_endian]),
				"Give --image the build that was sampled.");
	}
	return result;
}

void op_gmon_file_deinit(struct op_gmon_file *file)
{
	op_array_deinit(&file->bins);
	op_array_deinit(&file->arcs);
}
