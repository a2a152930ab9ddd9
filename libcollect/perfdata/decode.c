// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/decode.h"

/* These are newer than some kernel headers. */
enum { FORMAT_LOST = 1 << 4, MISC_MMAP_BUILD_ID = 1 << 14 };

enum { WORD = sizeof(uint64_t), USUAL_MAX_STACK = 127 };

#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_PERIOD (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static uint64_t size_of(uint64_t fields)
{
	return WORD * (uint64_t)__builtin_popcountll(fields);
}

uint64_t op_perf_data_time(const struct perf_event_attr *attr,
			   const struct perf_event_header *record)
{
	const struct op_perf_layout layout = { .sample_type = attr->sample_type };
	struct op_cursor in = op_perf_data_body(record);
	uint64_t time = 0;

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE) {
		op_cursor_bytes(&in, size_of(attr->sample_type & BEFORE_TIME));
		time = op_cursor_u64(&in);
	} else if (attr->sample_id_all) {
		time = op_perf_record_time(&layout, record);
	}
	/*
	 * perf writes -1 for an unknown time. No real clock is that high, so huge times become 0.
	 */
	return time <= INT64_MAX / 2 ? time : 0;
}

static struct op_cursor take_readings(const struct perf_event_attr *attr, struct op_cursor *in)
{
	const uint64_t format = attr->read_format;
	uint64_t len = WORD + size_of(format & (PERF_FORMAT_ID | FORMAT_LOST));

	if (format & PERF_FORMAT_GROUP) {
		uint64_t count = op_cursor_u64(in);

		len *= OP_MIN(count, UINT16_MAX);
		op_cursor_bytes(in, size_of(format & FORMAT_TIMES));
	} else {
		len += size_of(format & FORMAT_TIMES);
	}
	const uint8_t *bytes = op_cursor_bytes(in, len);

	/* Without ids the values cannot be matched to events, so they are skipped. */
	return op_perf_data_cursor(bytes, bytes && format & PERF_FORMAT_ID ? (size_t)len : 0);
}

bool op_perf_data_next_reading(const struct perf_event_attr *attr, struct op_cursor *readings,
			       uint64_t *id, uint64_t *value)
{
	*value = op_cursor_u64(readings);
	if (!(attr->read_format & PERF_FORMAT_GROUP))
		op_cursor_bytes(readings, size_of(attr->read_format & FORMAT_TIMES));
	*id = op_cursor_u64(readings);
	op_cursor_bytes(readings, size_of(attr->read_format & FORMAT_LOST));
	return !readings->failed;
}

/*
 * Make the stack start in the sample's own mode, user or kernel, because the collector takes the
 * first frame to be the sample's address.
 */
static void align_stack(const struct perf_event_attr *attr, struct op_perf_data_sample *decoded)
{
	struct op_sample *sample = &decoded->sample;

	sample->stack_cut |=
		sample->depth == (uint32_t)(attr->sample_max_stack ?: USUAL_MAX_STACK) ||
		(attr->exclude_callchain_user && sample->pid) || decoded->lacks_user_stack;
	if (sample->kind == OP_SAMPLE_USER) {
		sample->frames += sample->kernel_depth;
		sample->depth -= sample->kernel_depth;
		sample->kernel_depth = 0;
	} else if (!sample->kernel_depth) {
		memmove(decoded->stack.frames + 1, decoded->stack.frames,
			sample->depth++ * sizeof(uint64_t));
		decoded->stack.frames[0] = sample->address;
		sample->kernel_depth = 1;
	}
}

/* Replace the mark and the cookie at the end of @chain with their stack. Returns the new length. */
static uint64_t join_deferred(const struct op_deferred_stacks *deferred, uint64_t *chain,
			      uint64_t count, struct op_perf_data_sample *decoded)
{
	if (count < 2 || chain[count - 2] != OP_PERF_CONTEXT_USER_DEFERRED)
		return count;
	uint64_t *user = &chain[count - 1];
	const size_t depth = op_deferred_stacks_copy(deferred, *user, user, OP_PERF_MAX_FRAMES);

	chain[count - 2] = PERF_CONTEXT_USER;
	decoded->lacks_user_stack = !depth;
	return count - 1 + depth;
}

/* Rewrite the sample in the layout of our own events, which op_perf_decode_sample() reads. */
static bool make_plain(const struct perf_event_attr *attr, const struct perf_event_header *record,
		       const struct op_deferred_stacks *deferred,
		       struct op_perf_data_sample *decoded)
{
	const uint64_t type = attr->sample_type;
	struct op_cursor in = op_perf_data_body(record);
	struct perf_event_header header = *record;
	uint64_t *out = decoded->plain + 1;

	op_cursor_bytes(&in, size_of(type & PERF_SAMPLE_IDENTIFIER));
	*out++ = type & PERF_SAMPLE_IP ? op_cursor_u64(&in) : 0;
	*out++ = type & PERF_SAMPLE_TID ? op_cursor_u64(&in) : UINT64_MAX;
	*out++ = 0;
	op_cursor_bytes(&in, size_of(type & (PERF_SAMPLE_TIME | BEFORE_PERIOD)));
	*out++ = type & PERF_SAMPLE_PERIOD ? op_cursor_u64(&in) : attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		decoded->readings = take_readings(attr, &in);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t count = op_cursor_u64(&in);

		if (count > op_cursor_left(&in) / WORD)
			return false;
		/*
		 * The decoder cuts a stack well before this, even with context markers among its
		 * frames.
		 */
		count = OP_MIN(count, 2 * (uint64_t)OP_PERF_MAX_FRAMES);
		op_cursor_copy(&in, out + 1, (size_t)count * WORD);
		*out = join_deferred(deferred, out + 1, count, decoded);
		out += 1 + *out;
	}
	header.size = (uint16_t)((size_t)(out - decoded->plain) * WORD);
	memcpy(decoded->plain, &header, sizeof(header));
	return !in.failed;
}

bool op_perf_data_decode_sample(const struct perf_event_attr *attr,
				const struct perf_event_header *record,
				const struct op_deferred_stacks *deferred,
				struct op_perf_data_sample *ret)
{
	const struct op_perf_layout layout = {
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | (attr->sample_type & PERF_SAMPLE_CALLCHAIN),
		.max_depth = OP_PERF_MAX_FRAMES - 1,
	};
	const bool is_taken = record->type == PERF_RECORD_SAMPLE;

	ret->readings = op_perf_data_cursor(NULL, 0);
	ret->lacks_user_stack = false;
	if (is_taken && !make_plain(attr, record, deferred, ret))
		return false;
	if (!op_perf_decode_sample(&layout, is_taken ? (const void *)ret->plain : record,
				   &ret->stack, &ret->sample))
		return false;
	ret->sample.time = op_perf_data_time(attr, record);
	if (ret->sample.frames)
		align_stack(attr, ret);
	return true;
}

static bool decode_old_map(const struct perf_event_header *record, struct op_change *change)
{
	struct op_cursor in = op_perf_data_body(record);
	uint32_t task[2];
	uint64_t place[3];

	op_cursor_copy(&in, task, sizeof(task));
	op_cursor_copy(&in, place, sizeof(place));
	*change = (struct op_change){
		.kind = OP_CHANGE_MAP,
		.pid = task[0],
		.tid = task[1],
		.map = { .start = place[0],
			 .end = place[0] + place[1],
			 .offset = place[2],
			 .path = op_cursor_string(&in) },
	};
	return !in.failed;
}

/* An MMAP2 record has 24 bytes that hold either the device, inode and generation, or a build-id. */
static void decode_file(const struct perf_event_header *record, struct op_map *map,
			uint32_t *generation)
{
	struct op_cursor in = op_perf_data_body(record);

	op_cursor_bytes(&in, 4 * (uint64_t)WORD);
	if (!(record->misc & MISC_MMAP_BUILD_ID)) {
		op_cursor_bytes(&in, 2 * (uint64_t)WORD);
		*generation = (uint32_t)op_cursor_u64(&in);
		return;
	}
	const uint8_t *field = op_cursor_bytes(&in, 3 * (uint64_t)WORD);

	map->device = map->inode = 0;
	if (field && field[0] && field[0] <= OP_PERF_BUILD_ID_MAX)
		map->id = op_id_make(OP_ID_BUILD_ID, field + 4, field[0]);
}

bool op_perf_data_decode_change(const struct perf_event_attr *attr,
				const struct perf_event_header *record, struct op_change *ret,
				uint32_t *generation)
{
	const struct op_perf_layout layout = { .sample_type = attr->sample_type };
	const unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const bool is_map = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	bool wanted;

	*ret = (struct op_change){ 0 };
	*generation = 0;
	if (record->type == PERF_RECORD_MMAP)
		wanted = decode_old_map(record, ret);
	else
		wanted = op_perf_decode_change(&layout, record, ret);
	ret->time = op_perf_data_time(attr, record);
	if (!is_map)
		return wanted &&
		       (ret->kind != OP_CHANGE_KERNEL_MAP || ret->map.start < ret->map.end) &&
		       ret->map.start <= ret->map.end;
	if (!ret->map.path || ret->map.start >= ret->map.end ||
	    record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return false;
	if (record->type == PERF_RECORD_MMAP2)
		decode_file(record, &ret->map, generation);
	if (mode != PERF_RECORD_MISC_KERNEL)
		return wanted && mode == PERF_RECORD_MISC_USER;
	/* perf's records of kernel mappings lack PROT_EXEC, but they are code all the same. */
	ret->kind = OP_CHANGE_KERNEL_MAP;
	return true;
}
