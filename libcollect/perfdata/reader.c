// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/reader.h"

#include <inttypes.h>
#include <limits.h>
#include <zstd.h>

#include "libcollect/perfdata/simpleperf.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/hash.h"

/* "PERFILE2", as a little-endian machine writes it. */
#define MAGIC UINT64_C(0x32454c4946524550)

enum {
	PIPE_HEADER_SIZE = 16,
	FEATURE_BITS = 256,
	LONG_BITS = sizeof(long) * CHAR_BIT,
	MAX_SECTION = 256 << 20,
	WINDOW_SIZE = 1 << 18, /* several times the largest record */
};

struct file_header {
	uint64_t magic, size, attr_size;
	struct op_perf_data_section attrs, records, unused;
	unsigned long features[FEATURE_BITS / LONG_BITS];
};

bool op_perf_data_has_magic(const void *head, size_t len)
{
	return len >= 8 && (!memcmp(head, "PERFILE2", 8) || !memcmp(head, "2ELIFREP", 8) ||
			    !memcmp(head, "PERFFILE", 8));
}

static int check_inside(const struct op_perf_data_content *content, uint64_t offset, uint64_t len,
			struct op_error *err)
{
	if (offset <= content->size && len <= content->size - offset)
		return 0;
	return op_fail(err, EBADMSG, "it is cut short at byte %" PRIu64, content->size);
}

static int read_at(const struct op_perf_data_content *content, uint64_t offset, size_t len,
		   struct op_error *err, void *ret)
{
	OP_TRY(check_inside(content, offset, len, err));
	if (content->bytes)
		memcpy(ret, content->bytes + offset, len);
	else if (op_read_at(content->fd, ret, len, offset) < 0)
		return op_fail_errno(err, "reading byte %" PRIu64, offset);
	return 0;
}

int op_perf_data_digest(const struct op_perf_data_content *content, struct op_error *err,
			struct op_run_id *ret)
{
	uint8_t piece[65536];
	struct op_digest digest;

	op_digest_init(&digest);
	for (uint64_t at = 0; at < content->size; at += sizeof(piece)) {
		size_t len = (size_t)OP_MIN(content->size - at, sizeof(piece));

		OP_TRY(read_at(content, at, len, err, piece));
		op_digest_add(&digest, piece, len);
	}
	op_digest_finish(&digest, ret->bytes);
	return 0;
}

/* Read @section into @storage, and set *@ret to a cursor over it. */
static int load(const struct op_perf_data_content *content, struct op_perf_data_section section,
		struct op_buffer *storage, struct op_error *err, struct op_cursor *ret)
{
	OP_TRY(check_inside(content, section.offset, section.size, err));
	if (section.size > MAX_SECTION)
		return op_fail(err, EBADMSG, "the header at byte %" PRIu64 " is too large",
			       section.offset);
	uint8_t *bytes = op_buffer_reserve(storage, (size_t)section.size + 1);

	if (!bytes)
		return op_fail_memory(err);
	*ret = op_perf_data_cursor(bytes, (size_t)section.size);
	return read_at(content, section.offset, (size_t)section.size, err, bytes);
}

/* Each entry is a perf_event_attr, and then the section that holds its ids. */
static int read_events(const struct op_perf_data_content *content, const struct file_header *file,
		       struct op_perf_data_header *header, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer table = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer id_storage = { 0 };
	struct op_perf_data_section where;
	struct op_cursor in;
	struct op_cursor ids;

	if (file->attr_size <= sizeof(where) || file->attrs.size % file->attr_size)
		return op_fail(err, EBADMSG, "its table of events is malformed");
	OP_TRY(load(content, file->attrs, &table, err, &in));
	while (op_cursor_left(&in)) {
		size_t len = (size_t)file->attr_size - sizeof(where);
		struct op_cursor attr = op_perf_data_cursor(op_cursor_bytes(&in, len), len);

		op_cursor_copy(&in, &where, sizeof(where));
		OP_TRY(load(content, where, &id_storage, err, &ids));
		OP_TRY(op_perf_data_add_event(header, attr, ids, err));
	}
	return 0;
}

/* The records are followed by a table that locates one optional header for each feature bit set. */
static int read_features(const struct op_perf_data_content *content, const struct file_header *file,
			 struct op_perf_data_header *header, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer storage = { 0 };
	uint64_t next = file->records.offset + file->records.size;

	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++) {
		struct op_perf_data_section where;
		struct op_cursor in;

		if (!(file->features[bit / LONG_BITS] >> bit % LONG_BITS & 1))
			continue;
		OP_TRY(read_at(content, next, sizeof(where), err, &where));
		next += sizeof(where);
		OP_TRY(load(content, where, &storage, err, &in));
		OP_TRY(op_perf_data_add_feature(header, bit, in, err));
	}
	return 0;
}

static int check_magic(uint64_t magic, struct op_error *err)
{
	if (magic == __builtin_bswap64(MAGIC))
		return op_hint(err,
			       op_fail(err, ENOTSUP,
				       "it was recorded on a machine of the other byte order"),
			       "Import it on such a machine. The session can be read anywhere.");
	if (magic != MAGIC)
		return op_hint(err, op_fail(err, ENOTSUP, "it is not a perf.data of version 2"),
			       "Record with the perf of Linux 3.4 or later.");
	return 0;
}

int op_perf_data_read_header(const struct op_perf_data_content *content,
			     struct op_perf_data_header *header, struct op_error *err,
			     struct op_perf_data_section *ret)
{
	struct file_header file;

	OP_TRY(read_at(content, 0, PIPE_HEADER_SIZE, err, &file));
	OP_TRY(check_magic(file.magic, err));
	if (file.size == PIPE_HEADER_SIZE) {
		*ret = (struct op_perf_data_section){ file.size, content->size - file.size };
		return 0;
	}
	if (file.size < sizeof(file))
		return op_fail(err, EBADMSG, "its header is malformed");
	OP_TRY(read_at(content, 0, sizeof(file), err, &file));
	if (!file.records.size)
		return op_hint(
			err, op_fail(err, ENODATA, "perf record did not finish it"),
			"Wait for perf record, or end it with Ctrl-C or SIGTERM, not SIGKILL.");
	OP_TRY(check_inside(content, file.records.offset, file.records.size, err));
	OP_TRY(read_events(content, &file, header, err));
	OP_TRY(read_features(content, &file, header, err));
	*ret = file.records;
	return 0;
}

static int take_event(struct op_perf_data_header *header, struct op_cursor in, struct op_error *err)
{
	struct op_cursor attr = in;

	op_cursor_u32(&in); /* the type */
	uint32_t size = op_cursor_u32(&in);

	in.pos = 0;
	attr.len = op_cursor_bytes(&in, size) ? size : 0;
	return op_perf_data_add_event(header, attr, in, err);
}

int op_perf_data_take_header_record(struct op_perf_data_header *header,
				    const struct perf_event_header *record, struct op_error *err)
{
	struct op_cursor in = op_perf_data_body(record);
	uint64_t feature;

	switch (record->type) {
	case OP_PERF_RECORD_ATTR:
		return take_event(header, in, err);
	case OP_PERF_RECORD_BUILD_ID:
		return op_perf_data_add_build_id(header, record->misc, in, err);
	case OP_PERF_RECORD_FEATURE:
		feature = op_cursor_u64(&in);
		return op_perf_data_add_feature(header, feature, in, err);
	case OP_SIMPLEPERF_RECORD_EVENT_IDS:
		return op_simpleperf_read_event_ids(header, in, err);
	case OP_PERF_RECORD_ID_INDEX:
		/*
		 * Skip the count, and the first counter's id, ring and CPU. Its thread id follows,
		 * which is -1 in a recording of the whole system.
		 */
		op_cursor_bytes(&in, 4 * sizeof(uint64_t));
		if (!header->scope && op_cursor_left(&in))
			header->scope =
				(uint32_t)op_cursor_u64(&in) == UINT32_MAX ? "system" : "process";
		return 0;
	default:
		return 0;
	}
}

/* Bytes from which whole records are taken as they become complete. */
struct window {
	size_t start, end;
	uint8_t bytes[WINDOW_SIZE];
};

struct walk {
	op_perf_data_visit *visit;
	void *context;
	ZSTD_DCtx *zstd;
	struct window stored, unpacked;
	union {
		struct perf_event_header header;
		uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
	} record;
};

static void destroy_walk(struct walk *walk)
{
	ZSTD_freeDCtx(walk->zstd);
	free(walk);
}
OP_DEFINE_CLEANUP(struct walk, destroy_walk)

static size_t make_room(struct window *window)
{
	memmove(window->bytes, window->bytes + window->start, window->end - window->start);
	window->end -= window->start;
	window->start = 0;
	return WINDOW_SIZE - window->end;
}

/* Move the next record to `walk->record`, where it is aligned. 0 if it is not complete yet. */
static int take_record(struct walk *walk, struct window *window, struct op_error *err)
{
	struct perf_event_header header;
	size_t left = window->end - window->start;

	if (left < sizeof(header))
		return 0;
	memcpy(&header, window->bytes + window->start, sizeof(header));
	if (header.size < sizeof(header) || !header.type)
		return op_fail(err, EBADMSG, "a record has an impossible size or type");
	if (header.size > left)
		return 0;
	memcpy(&walk->record, window->bytes + window->start, header.size);
	window->start += header.size;
	return 1;
}

/* All compressed records form one stream, and a record inside may span two of them. */
static int unpack(struct walk *walk, struct op_error *err)
{
	struct op_cursor body = op_perf_data_body(&walk->record.header);
	const bool is_padded = walk->record.header.type == OP_PERF_RECORD_COMPRESSED2;

	/* Read the compressed bytes from the window, since unpacking overwrites `walk->record`. */
	body.data = walk->stored.bytes + walk->stored.start - body.len;
	uint64_t len = is_padded ? op_cursor_u64(&body) : body.len;
	ZSTD_inBuffer in = { .src = op_cursor_bytes(&body, len), .size = (size_t)len };

	if (!in.src)
		return op_fail(err, EBADMSG, "a compressed record has an impossible size");
	walk->zstd = walk->zstd ?: ZSTD_createDCtx();
	if (!walk->zstd)
		return op_fail_memory(err);
	for (bool more = in.size; more;) {
		size_t room = make_room(&walk->unpacked);
		ZSTD_outBuffer out = { walk->unpacked.bytes + walk->unpacked.end, room, 0 };
		size_t status = ZSTD_decompressStream(walk->zstd, &out, &in);
		int taken;

		if (ZSTD_isError(status))
			return op_fail(err, EBADMSG, "a record cannot be unpacked (%s)",
				       ZSTD_getErrorName(status));
		walk->unpacked.end += out.pos;
		while ((taken = take_record(walk, &walk->unpacked, err)) > 0)
			OP_TRY(walk->visit(walk->context, &walk->record.header, err));
		OP_TRY(taken);
		more = in.pos < in.size || out.pos == out.size;
	}
	return 0;
}

/* How many bytes follow @record that its 16-bit size leaves out. */
static uint64_t trailer_size(const struct perf_event_header *record)
{
	struct op_cursor in = op_perf_data_body(record);

	if (record->type == OP_PERF_RECORD_TRACING_DATA) {
		const uint32_t size = op_cursor_u32(&in);

		/* simpleperf puts the data in the record, where perf has only some padding. */
		return op_cursor_left(&in) > sizeof(size) ? 0 : size;
	}
	if (record->type >= OP_SIMPLEPERF_FIRST_RECORD)
		return (uint64_t)record->misc << 16;
	return record->type == OP_PERF_RECORD_AUXTRACE ? op_cursor_u64(&in) : 0;
}

/* Pass on the record at *@at, and move past it. */
static int step(struct walk *walk, const struct op_perf_data_content *content, uint64_t end,
		struct op_error *err, uint64_t *at)
{
	const struct perf_event_header *record = &walk->record.header;
	struct window *stored = &walk->stored;
	int taken = take_record(walk, stored, err);

	if (!taken) {
		stored->start = 0;
		stored->end = (size_t)OP_MIN(end - *at, WINDOW_SIZE);
		OP_TRY(read_at(content, *at, stored->end, err, stored->bytes));
		taken = take_record(walk, stored, err);
	}
	OP_TRY(taken);
	uint64_t trailer = taken ? trailer_size(record) : 0;
	uint64_t next = *at + record->size + trailer;

	if (!taken || trailer > end - *at - record->size)
		return op_fail(err, EBADMSG, "it is cut short inside a record");
	if (record->type == OP_PERF_RECORD_COMPRESSED || record->type == OP_PERF_RECORD_COMPRESSED2)
		OP_TRY(unpack(walk, err));
	else
		OP_TRY(walk->visit(walk->context, record, err));
	stored->start += (size_t)OP_MIN(trailer, stored->end - stored->start);
	*at = next;
	return 0;
}

int op_perf_data_walk(const struct op_perf_data_content *content,
		      struct op_perf_data_section records, op_perf_data_visit *visit, void *context,
		      struct op_error *err)
{
	OP_AUTO(destroy_walk_at) struct walk *walk = calloc(1, sizeof(*walk));
	const uint64_t end = records.offset + records.size;

	if (!walk)
		return op_fail_memory(err);
	walk->visit = visit;
	walk->context = context;
	for (uint64_t at = records.offset; at < end;) {
		int result = step(walk, content, end, err, &at);

		if (result == -EBADMSG && err)
			return op_fail(err, EBADMSG, "%s, at byte %" PRIu64, err->message, at);
		OP_TRY(result);
	}
	if (walk->unpacked.start < walk->unpacked.end)
		return op_fail(err, EBADMSG, "it is cut short inside a compressed record");
	return 0;
}
