// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/firmware.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "libimage/symbols/names.h"
#include "libread/firmware/address_list.h"
#include "libread/firmware/blocks.h"
#include "libread/firmware/callers.h"
#include "libread/firmware/gmon.h"
#include "libread/firmware/gmon_file.h"
#include "libutil/file.h"
#include "libutil/hash.h"
#include "libutil/text.h"

struct firmware {
	struct op_input input;
	char *name;
	struct op_binary *binary;
	struct op_pc_samples samples; /* by key, sorted and merged, once it is open */
	struct op_name_list names;
	struct op_range range;
	int64_t time;
	bool with_callers;
};

static void firmware_destroy(struct firmware *f)
{
	op_name_list_deinit(&f->names);
	op_pc_samples_deinit(&f->samples);
	op_binary_close(f->binary);
	free(f->name);
	free(f);
}

OP_DEFINE_CLEANUP(struct firmware, firmware_destroy)

static void close_input(struct op_input *input)
{
	firmware_destroy(OP_CONTAINER_OF(input, struct firmware, input));
}

static struct op_event event_of(const struct firmware *f)
{
	bool timed = f->samples.period_ns;
	const char *name = timed ? "TIMER" : "SAMPLES";

	return (struct op_event){ .key = name,
				  .name = name,
				  .description = "Imported program counter samples",
				  .unit = timed ? "nanoseconds" : "events",
				  .count = timed ? f->samples.period_ns : 1,
				  .user = true };
}

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	const struct firmware *f = OP_CONTAINER_OF(input, struct firmware, input);
	const struct op_pc_samples *samples = &f->samples;
	const struct op_event event = event_of(f);
	const struct op_label labels[] = { { OP_RUN_BACKEND, OP_BACKEND_FIRMWARE },
					   { OP_RUN_SCOPE, "process" } };
	const struct op_run run = { f->range.run, { labels, OP_COUNT_OF(labels) }, &event, 1 };
	const struct op_counter counters[] = {
		{ event.key, OP_COUNTER_TAKEN, samples->inside + samples->outside },
		{ event.key, OP_COUNTER_STORED, samples->inside },
		{ event.key, OP_COUNTER_DROPPED_PREFIX OP_DROP_OUTSIDE_IMAGE, samples->outside },
	};
	const struct op_window window = { .range = f->range,
					  .utc_offset = f->time,
					  .counters = counters,
					  .counter_count = samples->outside ? 3 : 2 };

	OP_TRY(op_sink_put(sink, run, &run, err));
	return op_sink_put(sink, window, &window, err);
}

static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	const struct firmware *f = OP_CONTAINER_OF(input, struct firmware, input);
	const struct op_image *image = op_binary_image(f->binary);
	const struct op_names names = { image->id, f->names.names.items, f->names.names.len };
	const struct op_pc_blocks blocks = { &f->samples, image, event_of(f).key, f->range,
					     f->with_callers };

	OP_TRY(op_sink_put(sink, image, image, err));
	OP_TRY(op_sink_put(sink, names, &names, err));
	return op_pc_blocks_put(&blocks, sink, err);
}

/*
 * Turn an address into the image's key for it. This cannot fail, because the readers yield only
 * addresses inside the code.
 */
static void to_key(const struct firmware *f, uint64_t *address)
{
	op_binary_address_key(f->binary, *address, address);
}

static void merge_hits(struct firmware *f)
{
	for (size_t i = 0; i < f->samples.hits.len; i++)
		to_key(f, &f->samples.hits.items[i].key);
	f->samples.hits.len = op_pc_merge_hits(f->samples.hits.items, f->samples.hits.len);
}

static int compare_contexts(const void *left, const void *right)
{
	const struct op_pc_context *a = left, *b = right;

	return strcmp(a->task, b->task)			?:
		       OP_COMPARE(a->caller, b->caller) ?:
							  OP_COMPARE(a->address, b->address);
}

/* Sort the contexts, so that the order of a list's lines changes nothing that is stored. */
static void sort_contexts(struct firmware *f)
{
	for (size_t i = 0; i < f->samples.contexts.len; i++) {
		struct op_pc_context *context = &f->samples.contexts.items[i];

		to_key(f, &context->address);
		if (context->caller)
			to_key(f, &context->caller);
	}
	op_array_sort(&f->samples.contexts, compare_contexts);
}

static int compare_arcs(const void *left, const void *right)
{
	const struct op_pc_arc *a = left, *b = right;

	return OP_COMPARE(a->from, b->from) ?: OP_COMPARE(a->to, b->to);
}

static void merge_arcs(struct firmware *f)
{
	struct op_pc_arc *arcs = f->samples.arcs.items;
	size_t kept = 0;

	for (size_t i = 0; i < f->samples.arcs.len; i++) {
		to_key(f, &arcs[i].from);
		to_key(f, &arcs[i].to);
	}
	op_array_sort(&f->samples.arcs, compare_arcs);
	for (size_t i = 0; i < f->samples.arcs.len; i++) {
		if (kept && compare_arcs(&arcs[kept - 1], &arcs[i]) == 0)
			arcs[kept - 1].calls =
				op_add_saturating(arcs[kept - 1].calls, arcs[i].calls);
		else
			arcs[kept++] = arcs[i];
	}
	f->samples.arcs.len = kept;
}

static int save_names(struct firmware *f, struct op_error *err)
{
	const struct op_pc_samples *samples = &f->samples;
	OP_AUTO_FREE uint64_t *keys =
		calloc(samples->hits.len + samples->contexts.len + 2 * samples->arcs.len + 1,
		       sizeof(*keys));
	size_t count = 0;

	if (!keys)
		return op_fail_memory(err);
	for (size_t i = 0; i < samples->hits.len; i++)
		keys[count++] = samples->hits.items[i].key;
	for (size_t i = 0; i < samples->contexts.len; i++) {
		if (samples->contexts.items[i].caller)
			keys[count++] = samples->contexts.items[i].caller;
	}
	for (size_t i = 0; i < samples->arcs.len; i++) {
		keys[count++] = samples->arcs.items[i].from;
		keys[count++] = samples->arcs.items[i].to;
	}
	return op_binary_name_keys(f->binary, OP_IMAGE_FILE, "", keys,
				   op_sort_unique_u64(keys, count), err, &f->names);
}

/*
 * Derive the run's id from the image and the samples. Stored sessions recognise a repeated import
 * by this id, so its ingredients must never change.
 */
static void identify_run(struct firmware *f)
{
	const struct op_pc_samples *samples = &f->samples;
	const struct op_id id = op_image_unmarked_id(op_binary_image(f->binary));
	struct op_digest digest;

	op_digest_init(&digest);
	/* Hash what earlier releases did, so that samples which they imported are recognised. */
	op_digest_add(&digest, &id, offsetof(struct op_id, bytes) + OP_BUILD_ID_MAX);
	op_digest_add_u64(&digest, samples->period_ns);
	if (samples->has_source_digest) {
		op_digest_add(&digest, samples->source_digest, sizeof(samples->source_digest));
	} else {
		op_digest_add_u64(&digest, samples->outside);
		op_digest_add_u64(&digest, samples->hits.len);
		for (size_t i = 0; i < samples->hits.len; i++) {
			op_digest_add_u64(&digest, samples->hits.items[i].key);
			op_digest_add_u64(&digest, samples->hits.items[i].count);
		}
	}
	op_digest_finish(&digest, f->range.run.bytes);
}

static int load(struct firmware *f, const char *path, struct op_error *err,
		struct op_buffer *content)
{
	OP_AUTO_CLOSE int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
							open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return op_fail_errno(err, "cannot open %s", f->name);
	if (__builtin_mul_overflow(status.st_mtime, OP_NS_PER_SECOND, &f->time))
		f->time = 0;
	return op_read_fd(fd, f->name, OP_LIMIT_PC_FILE_SIZE, err, content);
}

static int read_samples(struct firmware *f, const struct op_buffer *content,
			enum op_word_format words, const struct op_code_map *code,
			const struct op_notices *notices, struct op_error *err)
{
	if (words)
		return op_word_dump_read(content->data, content->len, words, f->name, code, notices,
					 err, &f->samples);
	if (f->with_callers || !op_gmon_is_tagged(content->data, content->len)) {
		const int result =
			op_address_list_read(content->data, content->len, f->name, f->with_callers,
					     code, notices, err, &f->samples);

		if (result != -EILSEQ || f->with_callers)
			return result;
	}
	return op_gmon_read(content->data, content->len, f->name, f->binary, code, notices, err,
			    &f->samples);
}

static int parse(struct firmware *f, const struct op_buffer *content, enum op_word_format words,
		 const struct op_notices *notices, struct op_error *err)
{
	OP_AUTO(op_code_map_deinit) struct op_code_map code;
	struct op_pc_samples *samples = &f->samples;

	OP_TRY(op_code_map_init(&code, f->binary, err));
	const int result = read_samples(f, content, words, &code, notices, err);
	const char *likely =
		result < 0 ? op_word_dump_likely_format(content->data, content->len, &code) : NULL;

	if (likely)
		return op_hint(err, result,
			       "It reads as a dump of a sample buffer: use --words=%s.", likely);
	if (result == 0 && samples->outside)
		op_notify(
			notices,
			"They may be in a boot loader, ROM or RAM that the image does not describe.",
			"%s: dropped %s of %s samples outside the code of %s, the first at 0x%" PRIx64,
			f->name, op_format_count(samples->outside).text,
			op_format_count(samples->inside + samples->outside).text, code.path,
			samples->first_outside);
	return result;
}

static int find_callers(struct firmware *f, const struct op_notices *notices, struct op_error *err)
{
	uint64_t found = 0;

	OP_TRY(op_find_callers(f->binary, err, &f->samples));
	for (size_t i = 0; i < f->samples.contexts.len; i++)
		found += f->samples.contexts.items[i].caller ? f->samples.contexts.items[i].count :
							       0;
	if (found < f->samples.inside)
		op_notify(
			notices,
			"The lr is stale once a function has called another, and proves nothing after an indirect or tail call.",
			"%s: %s of %s samples have no caller", f->name,
			op_format_count(f->samples.inside - found).text,
			op_format_count(f->samples.inside).text);
	return 0;
}

int op_firmware_open(const char *path, const struct op_firmware_options *options,
		     const struct op_notices *notices, struct op_error *err, struct op_input **ret)
{
	OP_AUTO(firmware_destroy_at) struct firmware *f = calloc(1, sizeof(*f));
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };
	/* Reports look for the image by this path, from any directory. */
	OP_AUTO_FREE char *whole_path = realpath(options->image, NULL);

	if (!f)
		return op_fail_memory(err);
	f->name = strdup(strcmp(path, "-") == 0 ? "standard input" : path);
	if (!f->name)
		return op_fail_memory(err);
	int result = op_binary_open(whole_path ?: options->image, err, &f->binary);

	if (result < 0)
		return op_hint(err, result,
			       "Give --image the ELF file from the linker, not a .bin or .hex.");
	OP_TRY(load(f, path, err, &content));
	f->with_callers = options->callers_from_lr;
	OP_TRY(parse(f, &content, options->words, notices, err));
	if (f->with_callers)
		OP_TRY(find_callers(f, notices, err));
	merge_hits(f);
	sort_contexts(f);
	merge_arcs(f);
	OP_TRY(save_names(f, err));
	identify_run(f);
	f->input = (struct op_input){ f->name, read_index, read_data, .close = close_input };
	*ret = &OP_TAKE(f)->input;
	return 0;
}
