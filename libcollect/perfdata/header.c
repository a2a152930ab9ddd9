// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/header.h"

#include "libcollect/perfdata/simpleperf.h"

enum {
	MAX_EVENTS = 1 << 14,
	MAX_COUNTERS = 1 << 22,
	MAX_BUILD_IDS = 1 << 20,
	MAX_TEXT = 1024,
	BUILD_ID_FIELD = 24,
	MISC_BUILD_ID_HAS_SIZE = 1 << 15,
};

void op_perf_data_header_init(struct op_perf_data_header *header)
{
	*header = (struct op_perf_data_header){
		.counters.value_size = sizeof(struct op_perf_data_counter),
		.build_ids.value_size = sizeof(struct op_id),
	};
}

void op_perf_data_header_deinit(struct op_perf_data_header *header)
{
	op_array_deinit(&header->events);
	op_dict_deinit(&header->counters);
	op_dict_deinit(&header->build_ids);
	op_arena_deinit(&header->arena);
}

int op_perf_data_add_counter(struct op_perf_data_header *header, uint32_t event, uint64_t id,
			     struct op_error *err)
{
	if (op_dict_len(&header->counters) == MAX_COUNTERS)
		return op_fail(err, EBADMSG, "it lists too many events");
	struct op_perf_data_counter *counter =
		op_dict_add(&header->counters, &id, sizeof(id), NULL);

	if (!counter)
		return op_fail_memory(err);
	counter->event = event;
	return 0;
}

int op_perf_data_add_event(struct op_perf_data_header *header, struct op_cursor attr,
			   struct op_cursor ids, struct op_error *err)
{
	struct op_perf_data_event event = { 0 };
	size_t len = op_cursor_left(&attr);

	if (len < PERF_ATTR_SIZE_VER0)
		return op_fail(err, EBADMSG, "an event's description is too short");
	if (header->events.len == MAX_EVENTS)
		return op_fail(err, EBADMSG, "it lists too many events");
	op_cursor_copy(&attr, &event.attr, OP_MIN(len, sizeof(event.attr)));
	while (op_cursor_left(&ids) >= sizeof(uint64_t))
		OP_TRY(op_perf_data_add_counter(header, (uint32_t)header->events.len,
						op_cursor_u64(&ids), err));
	return op_array_push(&header->events, event) ? 0 : op_fail_memory(err);
}

/*
 * Guess a build-id's length from its trailing zeros. Before Linux 5.10 perf padded every id to 20
 * bytes and stored no length. Linkers make ids of 8, 16 or 20 bytes.
 */
static size_t unpadded_len(const uint8_t *id)
{
	static const uint8_t zeros[OP_PERF_BUILD_ID_MAX];
	static const size_t lens[] = { 0, 8, 16 };

	for (size_t i = 0; i < OP_COUNT_OF(lens); i++) {
		if (!memcmp(id + lens[i], zeros, OP_PERF_BUILD_ID_MAX - lens[i]))
			return lens[i];
	}
	return OP_PERF_BUILD_ID_MAX;
}

int op_perf_data_add_build_id(struct op_perf_data_header *header, uint16_t misc,
			      struct op_cursor in, struct op_error *err)
{
	const unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	op_cursor_u32(&in); /* the pid of a guest */
	const uint8_t *bytes = op_cursor_bytes(&in, BUILD_ID_FIELD);
	const char *path = op_cursor_string(&in);

	if (in.failed || !bytes || op_dict_len(&header->build_ids) == MAX_BUILD_IDS)
		return op_fail(err, EBADMSG, "its table of build-ids is malformed");
	size_t len =
		misc & MISC_BUILD_ID_HAS_SIZE ? bytes[OP_PERF_BUILD_ID_MAX] : unpadded_len(bytes);

	if (!len || len > OP_PERF_BUILD_ID_MAX || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	const struct op_id id = op_id_make(OP_ID_BUILD_ID, bytes, len);
	bool added;
	struct op_id *known = op_dict_add(&header->build_ids, path, strlen(path), &added);

	if (!known)
		return op_fail_memory(err);
	*known = added || op_id_equal(known, &id) ? id : (struct op_id){ 0 };
	return 0;
}

static int read_build_ids(struct op_perf_data_header *header, struct op_cursor *in,
			  struct op_error *err)
{
	while (op_cursor_left(in)) {
		struct perf_event_header entry;

		op_cursor_copy(in, &entry, sizeof(entry));
		uint64_t len = (uint64_t)entry.size - sizeof(entry);
		const uint8_t *body = op_cursor_bytes(in, len);

		if (body)
			OP_TRY(op_perf_data_add_build_id(
				header, entry.misc, op_perf_data_cursor(body, (size_t)len), err));
	}
	return 0;
}

/* Read a string into *@text unless that is set, so that repeated headers cannot use up memory. */
static int read_text(struct op_perf_data_header *header, struct op_cursor *in, struct op_error *err,
		     const char **text)
{
	uint32_t len = op_cursor_u32(in);
	const char *bytes = (const char *)op_cursor_bytes(in, len);

	if (!bytes || *text)
		return 0;
	*text = op_arena_copy(&header->arena, bytes, strnlen(bytes, OP_MIN(len, MAX_TEXT)));
	return *text ? 0 : op_fail_memory(err);
}

static int read_event_names(struct op_perf_data_header *header, struct op_cursor *in,
			    struct op_error *err)
{
	uint32_t count = op_cursor_u32(in);
	uint32_t attr_size = op_cursor_u32(in);

	for (size_t i = 0; i < count && i < header->events.len; i++) {
		op_cursor_bytes(in, attr_size);
		uint64_t id_count = op_cursor_u32(in);

		OP_TRY(read_text(header, in, err, &header->events.items[i].name));
		op_cursor_bytes(in, id_count * sizeof(uint64_t));
	}
	return 0;
}

static void read_clock(struct op_perf_data_header *header, struct op_cursor *in)
{
	uint32_t version = op_cursor_u32(in);

	op_cursor_u32(in); /* which clock */
	uint64_t utc = op_cursor_u64(in);
	uint64_t own = op_cursor_u64(in);

	header->has_clock = version == 1 && utc <= INT64_MAX / 2 && own <= INT64_MAX / 2;
	header->utc_offset = header->has_clock ? (int64_t)utc - (int64_t)own : 0;
}

static int read_feature(struct op_perf_data_header *header, uint64_t feature, struct op_cursor *in,
			struct op_error *err)
{
	switch (feature) {
	case OP_PERF_FEATURE_BUILD_IDS:
		return read_build_ids(header, in, err);
	case OP_PERF_FEATURE_HOST:
		return read_text(header, in, err, &header->host);
	case OP_PERF_FEATURE_RELEASE:
		return read_text(header, in, err, &header->release);
	case OP_PERF_FEATURE_ARCH:
		return read_text(header, in, err, &header->arch);
	case OP_PERF_FEATURE_CPU_NAME:
		return read_text(header, in, err, &header->cpu_name);
	case OP_PERF_FEATURE_EVENT_NAMES:
		return read_event_names(header, in, err);
	case OP_PERF_FEATURE_CPU_COUNT:
		op_cursor_u32(in); /* skip the count that includes offline CPUs */
		header->cpu_count = op_cursor_u32(in);
		return 0;
	case OP_PERF_FEATURE_CLOCK:
		read_clock(header, in);
		return 0;
	case OP_SIMPLEPERF_FEATURE_FILES:
		header->is_simpleperf = true;
		return 0;
	case OP_SIMPLEPERF_FEATURE_META_INFO:
		header->is_simpleperf = true;
		return op_simpleperf_read_meta_info(header, in, err);
	case OP_PERF_FEATURE_STAT:
		return op_hint(err,
			       op_fail(err, ENOTSUP, "it holds perf stat's counts, not samples"),
			       "Record with perf record.");
	case OP_PERF_FEATURE_DIRECTORY:
		return op_hint(err, op_fail(err, ENOTSUP, "it is in perf's directory format"),
			       "Record without --threads.");
	default:
		return 0;
	}
}

int op_perf_data_add_feature(struct op_perf_data_header *header, uint64_t feature,
			     struct op_cursor in, struct op_error *err)
{
	/* Old versions of perf leave a header empty where they could not find its value. */
	const bool is_empty = !op_cursor_left(&in);

	OP_TRY(read_feature(header, feature, &in, err));
	if (in.failed && !is_empty)
		return op_fail(err, EBADMSG, "its header number %u is malformed",
			       (unsigned int)feature);
	return 0;
}

struct op_id op_perf_data_build_id(const struct op_perf_data_header *header, const char *path)
{
	const struct op_id *id = op_dict_find(&header->build_ids, path, strlen(path));

	return id ? *id : (struct op_id){ 0 };
}

struct op_perf_data_counter *op_perf_data_counter(const struct op_perf_data_header *header,
						  uint64_t id)
{
	return op_dict_find(&header->counters, &id, sizeof(id));
}

/*
 * The event id in @record, or 0 if it has none. perf puts the id at the same place for all its
 * events, so any event's @attr serves to find it.
 */
static uint64_t id_of(const struct perf_event_attr *attr, const struct perf_event_header *record)
{
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const uint64_t type = attr->sample_type;
	struct op_cursor in = op_perf_data_body(record);
	uint64_t between = 0;

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
	    (!is_sample && !attr->sample_id_all))
		return 0;
	if (!(type & PERF_SAMPLE_IDENTIFIER))
		between = 8 * (uint64_t)__builtin_popcountll(type & (is_sample ? before : after));
	op_cursor_bytes(&in, is_sample ? between : in.len - between - 8);
	return op_cursor_u64(&in);
}

bool op_perf_data_event_of(const struct op_perf_data_header *header,
			   const struct perf_event_header *record, uint32_t *ret)
{
	uint64_t id = header->events.len > 1 ? id_of(&header->events.items[0].attr, record) : 0;
	const struct op_perf_data_counter *counter = id ? op_perf_data_counter(header, id) : NULL;

	/* The records that perf makes up have the id 0, and the first event's layout. */
	*ret = counter ? counter->event : 0;
	return counter || !id;
}
