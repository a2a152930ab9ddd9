// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/gmon.h"

#include <inttypes.h>

#include "libimage/symbols/names.h"
#include "libread/firmware/gmon_bins.h"
#include "libread/firmware/gmon_fit.h"
#include "libutil/text.h"

struct gmon_reader {
	struct op_gmon_file file;
	const char *name;
	struct op_binary *binary;
	const struct op_code_map *code;
	const struct op_notices *notices;
	struct op_error *err;
};

static void gmon_reader_deinit(struct gmon_reader *f)
{
	op_gmon_file_deinit(&f->file);
}

static int fail_wrong_image(const struct gmon_reader *f, const char *cause)
{
	return op_code_map_hint(
		f->code,
		op_fail(f->err, EINVAL, "%s does not fit %s: %s", f->name, f->code->path, cause),
		f->err);
}

/*
 * Hash the bins before they are split among functions. A stripped copy of the image splits them
 * differently, yet must give the same run id.
 */
static void digest_source(const struct op_gmon_file *file, struct op_pc_samples *samples)
{
	struct op_digest digest;

	op_digest_init(&digest);
	op_digest_add_u64(&digest, file->bins.len);
	for (size_t i = 0; i < file->bins.len; i++) {
		op_digest_add_u64(&digest, file->bins.items[i].start);
		op_digest_add_u64(&digest, file->bins.items[i].end);
		op_digest_add_u64(&digest, file->bins.items[i].count);
	}
	for (size_t i = 0; i < file->arcs.len; i++) {
		op_digest_add_u64(&digest, file->arcs.items[i].from);
		op_digest_add_u64(&digest, file->arcs.items[i].to);
		op_digest_add_u64(&digest, file->arcs.items[i].calls);
	}
	op_digest_finish(&digest, samples->source_digest);
	samples->has_source_digest = true;
}

static int keep_arcs_in_code(struct gmon_reader *f, struct op_pc_samples *samples)
{
	for (size_t i = 0; i < f->file.arcs.len; i++) {
		struct op_pc_arc arc = f->file.arcs.items[i];

		if (op_code_map_contains(f->code, &arc.from) &&
		    op_code_map_contains(f->code, &arc.to) && !op_array_push(&samples->arcs, arc))
			return op_fail_memory(f->err);
	}
	return 0;
}

/*
 * An arc starts at a return address, so move it back one byte, into the call. Leave it if it is a
 * function's entry: profiling libraries round the address down, and gprof's sums give the caller's
 * entry.
 */
static int step_into_calls(const struct gmon_reader *f, struct op_pc_samples *samples)
{
	OP_AUTO(op_name_list_deinit) struct op_name_list callers = { 0 };
	OP_AUTO_FREE uint64_t *keys = calloc(samples->arcs.len + 1, sizeof(*keys));
	size_t count = samples->arcs.len;

	if (!keys)
		return op_fail_memory(f->err);
	for (size_t i = 0; i < count; i++)
		op_binary_address_key(f->binary, samples->arcs.items[i].from, &keys[i]);
	OP_TRY(op_binary_name_keys(f->binary, OP_IMAGE_FILE, "", keys,
				   op_sort_unique_u64(keys, count), f->err, &callers));
	for (size_t i = 0; i < count; i++) {
		uint64_t *from = &samples->arcs.items[i].from, before = *from - 1, key = 0;

		op_binary_address_key(f->binary, *from, &key);
		bool is_entry =
			callers.names.len && bsearch(&key, callers.names.items, callers.names.len,
						     sizeof(struct op_name), op_compare_u64);

		if (!is_entry && op_code_map_contains(f->code, &before))
			*from = before;
	}
	return 0;
}

static void warn_of_omissions(const struct gmon_reader *f, const struct op_pc_samples *samples)
{
	size_t full_bins = 0, outside_arcs = f->file.arcs.len - samples->arcs.len;

	for (size_t i = 0; i < f->file.bins.len; i++)
		full_bins += f->file.bins.items[i].count == UINT16_MAX;
	if (full_bins)
		op_notify(f->notices, "Sample for less time, and import several files.",
			  "%s: %zu bins are full, so their functions may have had more samples",
			  f->name, full_bins);
	if (outside_arcs)
		op_notify(f->notices, NULL, "%s: left out %s arcs with an end outside %s", f->name,
			  op_format_count(outside_arcs).text, f->code->path);
	if (f->file.has_block_counts)
		op_notify(f->notices, NULL, "%s: left out its basic-block counts", f->name);
	if (!samples->inside)
		op_notify(f->notices, "Let the program run for longer.",
			  "%s has calls but no samples", f->name);
}

int op_gmon_read(const void *data, size_t len, const char *name, struct op_binary *binary,
		 const struct op_code_map *code, const struct op_notices *notices,
		 struct op_error *err, struct op_pc_samples *samples)
{
	OP_AUTO(gmon_reader_deinit) struct gmon_reader f = { { .rate = 0 }, name,    binary,
							     code,	    notices, err };

	OP_TRY(op_gmon_file_decode(data, len, name, op_binary_image(binary), err, &f.file));
	if (!f.file.bins.len && !f.file.arcs.len)
		return op_hint(err, op_fail(err, ENODATA, "%s has no samples and no calls", name),
			       "Let the program run for longer, and check that its timer ticks.");

	const char *misfit = op_gmon_fit_to_build(&f.file, binary);

	if (misfit)
		return fail_wrong_image(&f, misfit);
	digest_source(&f.file, samples);
	if (f.file.rate)
		samples->period_ns = (OP_NS_PER_SECOND + f.file.rate / 2) / f.file.rate;
	int result = op_gmon_share_bins(&f.file, binary, code, err, samples);

	if (result < 0)
		return op_fail(err, -result, "%s: %s", name, err ? err->message : "");
	if (samples->outside > samples->inside)
		return fail_wrong_image(&f, "most of its samples are outside the code");
	OP_TRY(keep_arcs_in_code(&f, samples));
	if (f.file.arcs.len && !samples->arcs.len)
		return fail_wrong_image(&f, "all of its calls are outside the code");
	OP_TRY(step_into_calls(&f, samples));
	warn_of_omissions(&f, samples);
	return 0;
}
