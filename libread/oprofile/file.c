// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/oprofile/file.h"

#include <inttypes.h>

#include "libutil/cursor.h"
#include "libutil/text.h"

enum {
	FIRST_VERSION = 0x10,
	WIDE_TIME_VERSION = 0x12, /* from here on mtime has 8 bytes, not a time_t's */
	LAST_VERSION = 0x13,

	AT_VERSION = 4,
	AT_CPU_TYPE = 8,
	AT_IS_KERNEL = 24,
	FIXED_SIZE = 28,

	/* The table: a description, the nodes, of which the first is unused, then the buckets. */
	DESCRIPTION_SIZE = 32,
	NODE_SIZE = 16,
	AT_NODE_COUNT = 8,
	AT_NODE_NEXT = 12,
	BUCKET_SIZE = 4,
	MIN_SLOTS = 128,
};

/* The properties, besides byte order, in which the ABIs that OProfile ran on differ. */
struct machine {
	uint32_t alignment; /* of 8-byte members */
	uint32_t time_size;
};

static const struct machine machines[] = { { 4, 4 }, { 8, 8 }, { 8, 4 } };

static uint32_t align(uint32_t offset, struct machine machine)
{
	return (offset + machine.alignment - 1) & ~(machine.alignment - 1);
}

/* Releases 0.9.3 to 0.9.9 have two fields for the Cell's SPUs; 0.9.3 did not change the version. */
static struct op_legacy_layout lay_out(uint32_t version, bool spu_fields, struct machine machine,
				       bool big_endian)
{
	struct op_legacy_layout at = { .big_endian = big_endian };

	at.cpu_speed = align(FIXED_SIZE, machine);
	at.mtime = at.cpu_speed + 8;
	at.mtime_size = version < WIDE_TIME_VERSION ? machine.time_size : 8;
	at.callee_is_kernel = at.mtime + at.mtime_size;
	at.anon_start = spu_fields ? align(at.callee_is_kernel + 8, machine) + 8 :
				     align(at.callee_is_kernel + 4, machine);
	at.callee_anon_start = at.anon_start + 8;
	at.size = align(at.callee_anon_start + (version < LAST_VERSION ? 12 : 8), machine);
	return at;
}

static bool has_spu_fields(const struct op_legacy_layout *layout)
{
	return layout->anon_start >= layout->callee_is_kernel + 16;
}

/* The caller has checked that the field is inside the file. */
static uint64_t field(const struct op_legacy_file *file, size_t offset, size_t width)
{
	struct op_cursor in = op_cursor_over(file->data + offset, width);

	in.big_endian = file->layout.big_endian;
	return op_cursor_word(&in, width);
}

static uint32_t word(const struct op_legacy_file *file, size_t offset)
{
	return (uint32_t)field(file, offset, 4);
}

/* The length that the file claims if its header has this size; 0 if no table starts there. */
static uint64_t claimed_length(const struct op_legacy_file *file, size_t len, uint32_t header_size)
{
	uint32_t slots = len >= (size_t)header_size + 4 ? word(file, header_size) : 0;

	if (slots < MIN_SLOTS || slots & (slots - 1))
		return 0;
	return header_size + DESCRIPTION_SIZE + (uint64_t)slots * (NODE_SIZE + BUCKET_SIZE);
}

/*
 * With the SPU fields, headers have the same size whether time_t has 4 bytes or 8. Reading a 4-byte
 * time as 8 bytes takes in the flag that follows, which gives an impossible time unless both
 * readings agree. That tells the two layouts apart.
 */
static bool time_is_credible(const struct op_legacy_file *file,
			     const struct op_legacy_layout *layout)
{
	uint64_t time = field(file, layout->mtime, layout->mtime_size);

	return file->version >= WIDE_TIME_VERSION || layout->mtime_size == 4 ||
	       !has_spu_fields(layout) ||
	       (time <= UINT32_MAX && !(layout->big_endian && time == 1));
}

static int fail_length(const char *name, size_t len, uint64_t claimed, struct op_error *err)
{
	if (!claimed)
		return op_fail(err, EBADMSG, "%s is %s", name,
			       len < (size_t)MIN_SLOTS * NODE_SIZE ?
				       "cut short" :
				       "damaged: no table of samples follows its header");
	return op_fail(err, EBADMSG, "%s is %s: it has %s bytes, and its table needs %s", name,
		       len < claimed ? "cut short" : "damaged", op_format_count(len).text,
		       op_format_count(claimed).text);
}

static int find_layout(struct op_legacy_file *file, size_t len, const char *name,
		       struct op_error *err)
{
	uint64_t claimed = 0;

	for (size_t i = 0; i < 2 * OP_COUNT_OF(machines); i++) {
		bool spu_fields = i % 2;

		if (file->version != FIRST_VERSION && spu_fields == (file->version == LAST_VERSION))
			continue;
		struct op_legacy_layout layout = lay_out(file->version, spu_fields, machines[i / 2],
							 file->layout.big_endian);
		uint64_t length = claimed_length(file, len, layout.size);

		if (length == len && time_is_credible(file, &layout)) {
			file->layout = layout;
			return 0;
		}
		claimed = claimed ?: length;
	}
	return fail_length(name, len, claimed, err);
}

static int use_abi(struct op_legacy_file *file, size_t len, const char *name,
		   const struct op_legacy_layout *abi, struct op_error *err)
{
	if (abi->big_endian == file->layout.big_endian &&
	    claimed_length(file, len, abi->size) == len) {
		file->layout = *abi;
		return 0;
	}
	OP_TRY(find_layout(file, len, name, err));
	return op_hint(
		err,
		op_fail(err, EBADMSG,
			"%s was not written in that ABI: it is %s-endian, with a header of %" PRIu32
			" bytes",
			name, file->layout.big_endian ? "big" : "little", file->layout.size),
		"opreport and opimport --session-dir read its session with no ABI file.");
}

static int read_version(struct op_legacy_file *file, size_t len, const char *name,
			struct op_error *err)
{
	if (len && memcmp(file->data, OP_LEGACY_MAGIC, OP_MIN(len, strlen(OP_LEGACY_MAGIC))) != 0)
		return op_fail(err, EBADMSG, "%s is damaged, or is not a sample file of OProfile's",
			       name);
	if (len < FIXED_SIZE)
		return fail_length(name, len, 0, err);
	file->layout.big_endian = !file->data[AT_VERSION];
	file->version = word(file, AT_VERSION);
	if (file->version < FIRST_VERSION || file->version > LAST_VERSION)
		return op_fail(err, EPROTONOSUPPORT,
			       "%s has format version 0x%" PRIx32
			       ", which is %s than those of OProfile 0.9.2 to 1.4",
			       name, file->version,
			       file->version < FIRST_VERSION ? "older" : "newer");
	return 0;
}

static size_t slot_offset(const struct op_legacy_file *file, uint32_t slot)
{
	return file->layout.size + DESCRIPTION_SIZE + (size_t)slot * NODE_SIZE;
}

static size_t bucket_offset(const struct op_legacy_file *file, uint32_t bucket)
{
	return slot_offset(file, file->slot_count) + (size_t)bucket * BUCKET_SIZE;
}

/*
 * A sample file has no checksum. Its hash links are not needed for reading, but one that is out of
 * range reveals damage.
 */
static int check_table(struct op_legacy_file *file, const char *name, struct op_error *err)
{
	uint32_t used = word(file, file->layout.size + 4);

	file->slot_count = word(file, file->layout.size);
	if (!used || used > file->slot_count)
		return op_fail(err, EBADMSG,
			       "%s is damaged: it claims to use %" PRIu32 " of %" PRIu32 " slots",
			       name, used, file->slot_count);
	file->node_count = used - 1;
	for (uint32_t i = 0; i < file->slot_count; i++) {
		/* OProfile links a node before it counts it, so a link may equal `used`. */
		if (word(file, bucket_offset(file, i)) > used ||
		    (i < used && word(file, slot_offset(file, i) + AT_NODE_NEXT) > used))
			return op_fail(err, EBADMSG, "%s is damaged: a link leads out of its table",
				       name);
	}
	return 0;
}

static void read_header(struct op_legacy_file *file)
{
	const struct op_legacy_layout *at = &file->layout;
	uint64_t speed = field(file, at->cpu_speed, 8);

	file->cpu_type = word(file, AT_CPU_TYPE);
	file->is_kernel = word(file, AT_IS_KERNEL);
	file->callee_is_kernel = word(file, at->callee_is_kernel);
	file->mtime = field(file, at->mtime, at->mtime_size);
	memcpy(&file->cpu_mhz, &speed, sizeof(speed));
	if (!(file->cpu_mhz >= 1 && file->cpu_mhz < 1e6))
		file->cpu_mhz = 0;
}

int op_legacy_file_parse(const void *data, size_t len, const char *name,
			 const struct op_legacy_layout *abi, struct op_error *err,
			 struct op_legacy_file *ret)
{
	struct op_legacy_file file = { .data = data };

	OP_TRY(read_version(&file, len, name, err));
	OP_TRY(abi ? use_abi(&file, len, name, abi, err) : find_layout(&file, len, name, err));
	OP_TRY(check_table(&file, name, err));
	/* The keys of SPU samples are not offsets in the binary that the file's path names. */
	if (has_spu_fields(&file.layout) && word(&file, file.layout.callee_is_kernel + 4))
		return op_fail(err, EPROTONOSUPPORT,
			       "%s holds samples of a Cell SPU, which cannot be read", name);
	read_header(&file);
	*ret = file;
	return 0;
}

struct op_legacy_node op_legacy_file_node(const struct op_legacy_file *file, uint32_t index)
{
	size_t offset = slot_offset(file, index + 1);

	return (struct op_legacy_node){ field(file, offset, 8),
					word(file, offset + AT_NODE_COUNT) };
}

static struct op_legacy_layout local_layout(const struct op_legacy_file *file)
{
	struct probe {
		uint32_t narrow;
		uint64_t wide;
	};
	/*
	 * The releases whose header has a time_t predate 64-bit time_t on 32-bit machines, so it
	 * has the size of a long.
	 */
	struct machine here = { offsetof(struct probe, wide), sizeof(long) };

	return lay_out(file->version, has_spu_fields(&file->layout), here,
		       BYTE_ORDER == BIG_ENDIAN);
}

bool op_legacy_file_is_local(const struct op_legacy_file *file)
{
	struct op_legacy_layout local = local_layout(file);

	return !memcmp(&local, &file->layout, sizeof(local));
}

static void put(uint8_t *to, uint64_t value, size_t width)
{
	uint32_t narrow = (uint32_t)value;

	memcpy(to, width == 8 ? (const void *)&value : &narrow, width);
}

static void localize_header(const struct op_legacy_file *file, const struct op_legacy_layout *to,
			    uint8_t *header)
{
	const struct op_legacy_layout *from = &file->layout;

	memcpy(header, file->data, AT_VERSION);
	for (size_t at = AT_VERSION; at < FIXED_SIZE; at += 4)
		put(header + at, word(file, at), 4);
	put(header + to->cpu_speed, field(file, from->cpu_speed, 8), 8);
	put(header + to->mtime, file->mtime, to->mtime_size);
	put(header + to->callee_is_kernel, file->callee_is_kernel, 4);
	put(header + to->anon_start, field(file, from->anon_start, 8), 8);
	put(header + to->callee_anon_start, field(file, from->callee_anon_start, 8), 8);
}

/*
 * A key's hash bucket does not depend on the ABI, so the table is copied with only its byte order
 * changed.
 */
void op_legacy_file_localize(const struct op_legacy_file *file, struct op_buffer *out)
{
	struct op_legacy_layout local = local_layout(file);
	size_t from = file->layout.size, end = bucket_offset(file, file->slot_count);
	size_t nodes = slot_offset(file, 0), buckets = bucket_offset(file, 0);
	size_t len = local.size + (end - from);
	uint8_t *bytes = op_buffer_reserve(out, len);

	if (!bytes)
		return;
	memset(bytes, 0, local.size);
	localize_header(file, &local, bytes);
	for (size_t at = from, width; at < end; at += width) {
		width = at >= nodes && at < buckets && (at - nodes) % NODE_SIZE == 0 ? 8 : 4;
		put(bytes + local.size + (at - from), field(file, at, width), width);
	}
	out->len += len;
}
