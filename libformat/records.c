// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/records.h"

#include <string.h>

#include "libformat/counted_code.h"
#include "libutil/array.h"
#include "libutil/cursor.h"
#include "libutil/hash.h"
#include "libutil/text.h"

const char *op_labels_get(struct op_labels labels, const char *key)
{
	for (size_t i = 0; i < labels.len; i++) {
		if (labels.items[i].key[0] == key[0] && !strcmp(labels.items[i].key, key))
			return labels.items[i].value;
	}
	return NULL;
}

const char *op_labels_cgroup(struct op_labels labels)
{
	return op_labels_get(labels, OP_LABEL_CGROUP) ?: op_labels_get(labels, OP_LABEL_IN_CGROUP);
}

const char *op_labels_process(struct op_labels labels)
{
	return op_labels_get(labels, OP_LABEL_PROCESS) ?: op_labels_get(labels, OP_LABEL_THREAD);
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp(((const struct op_label *)a)->key, ((const struct op_label *)b)->key);
}

void op_labels_sort(struct op_label *items, size_t len)
{
	op_sort(items, len, sizeof(*items), compare_labels);
}

int op_compare_labels(const void *left, const void *right)
{
	const struct op_labels *a = left, *b = right;
	int order = OP_COMPARE(a->len, b->len);

	for (size_t i = 0; !order && i < a->len; i++) {
		order = strcmp(a->items[i].value, b->items[i].value);
		if (!order)
			order = strcmp(a->items[i].key, b->items[i].key);
	}
	return order;
}

struct op_id op_id_make(enum op_id_kind kind, const void *bytes, size_t len)
{
	struct op_id id = { .kind = (uint8_t)kind, .len = (uint8_t)OP_MIN(len, OP_ID_MAX) };

	memcpy(id.bytes, bytes, id.len);
	return id;
}

struct op_id op_synthetic_id(const char *name, const uint64_t *numbers, size_t count)
{
	struct op_digest digest;
	uint8_t bytes[OP_DIGEST_SIZE];

	op_digest_init(&digest);
	op_digest_add(&digest, name, strlen(name) + 1);
	for (size_t i = 0; i < count; i++)
		op_digest_add_u64(&digest, numbers[i]);
	op_digest_finish(&digest, bytes);
	return op_id_make(OP_ID_SYNTHETIC, bytes, sizeof(bytes));
}

bool op_id_equal(const struct op_id *a, const struct op_id *b)
{
	return !memcmp(a, b, sizeof(*a));
}

enum { MOVED_MARK_BYTES = 4 };

struct op_id op_id_moved(const struct op_id *id, uint64_t distance)
{
	const struct op_id build = op_id_of_build(id);
	const size_t len = OP_MIN((size_t)build.len, (size_t)OP_BUILD_ID_MAX - MOVED_MARK_BYTES);
	struct op_id moved = { OP_ID_MOVED, .len = (uint8_t)(MOVED_MARK_BYTES + len) };

	op_store_le(moved.bytes, op_crc32((uint32_t)distance, build.bytes, len), MOVED_MARK_BYTES);
	memcpy(moved.bytes + MOVED_MARK_BYTES, build.bytes, len);
	return moved;
}

struct op_id op_id_marked(const struct op_id *build, struct op_mark mark)
{
	struct op_id id = *build;
	uint8_t *end = id.bytes + id.len;

	if (id.kind == OP_ID_BUILD_ID)
		id.kind = OP_ID_MARKED;
	id.len += OP_MARK_SIZE;
	op_store_le(end, mark.content, 4);
	op_store_le(end + 4, mark.addresses, 2);
	op_store_le(end + 6, mark.offsets, 2);
	return id;
}

static bool has_mark(const struct op_id *id)
{
	return (id->kind == OP_ID_MARKED && id->len > OP_MARK_SIZE) ||
	       (id->kind == OP_ID_CONTENT && id->len == OP_DIGEST_SIZE + OP_MARK_SIZE);
}

bool op_id_mark(const struct op_id *id, struct op_mark *ret)
{
	if (!has_mark(id))
		return false;
	struct op_cursor in = op_cursor_over(id->bytes + id->len - OP_MARK_SIZE, OP_MARK_SIZE);

	ret->content = op_cursor_u32(&in);
	ret->addresses = op_cursor_u16(&in);
	ret->offsets = op_cursor_u16(&in);
	return true;
}

struct op_id op_id_of_build(const struct op_id *id)
{
	if (has_mark(id))
		return op_id_make(id->kind == OP_ID_MARKED ? OP_ID_BUILD_ID : OP_ID_CONTENT,
				  id->bytes, (size_t)id->len - OP_MARK_SIZE);
	if (id->kind != OP_ID_MOVED || id->len <= MOVED_MARK_BYTES)
		return *id;
	return op_id_make(OP_ID_BUILD_ID, id->bytes + MOVED_MARK_BYTES,
			  (size_t)id->len - MOVED_MARK_BYTES);
}

bool op_id_same_build(const struct op_id *a, const struct op_id *b)
{
	const struct op_id a_build = op_id_of_build(a), b_build = op_id_of_build(b);

	if (a->kind != OP_ID_MOVED && b->kind != OP_ID_MOVED)
		return op_id_equal(&a_build, &b_build);
	/*
	 * A moved identity may have lost the end of a long build-id, so shorten both ids in the
	 * same way.
	 */
	const struct op_id left = op_id_moved(a, 0), right = op_id_moved(b, 0);

	return op_id_equal(&left, &right);
}

static const char KIND_LETTERS[] = {
	[OP_ID_CONTENT] = 'c', [OP_ID_SYNTHETIC] = 's', [OP_ID_MOVED] = 'm'
};

struct op_id_text op_id_text(const struct op_id *id)
{
	struct op_id_text result;
	char *digits = result.text;

	if (id->kind == OP_ID_MARKED && has_mark(id)) {
		const size_t len = (size_t)id->len - OP_MARK_SIZE;

		op_format_hex(id->bytes, len, digits);
		digits[2 * len] = '-';
		op_format_hex(id->bytes + len, OP_MARK_SIZE, digits + 2 * len + 1);
		return result;
	}
	if (id->kind != OP_ID_BUILD_ID) {
		*digits++ = KIND_LETTERS[id->kind && id->kind <= OP_ID_MOVED ? id->kind :
									       OP_ID_SYNTHETIC];
		*digits++ = ':';
	}
	op_format_hex(id->bytes, id->len, digits);
	return result;
}

bool op_id_parse(const char *text, struct op_id *ret)
{
	struct op_id id = { .kind = OP_ID_BUILD_ID };
	const char *letter = text[0] && text[1] == ':' ?
				     memchr(KIND_LETTERS, text[0], sizeof(KIND_LETTERS)) :
				     NULL;

	if (letter) {
		id.kind = (uint8_t)(letter - KIND_LETTERS);
		text += 2;
	}
	for (; *text; text += 2) {
		if (*text == '-' && id.kind == OP_ID_BUILD_ID && id.len &&
		    strlen(text + 1) == (size_t)2 * OP_MARK_SIZE) {
			id.kind = OP_ID_MARKED;
			text++;
		}
		const int high = op_hex_digit(text[0]), low = high < 0 ? -1 : op_hex_digit(text[1]);

		if (id.len == OP_ID_MAX || low < 0)
			return false;
		id.bytes[id.len++] = (uint8_t)(high << 4 | low);
	}
	if (id.len)
		*ret = id;
	return id.len > 0;
}

struct op_id op_image_unmarked_id(const struct op_image *image)
{
	if (image->former.len)
		return image->former;
	return image->id.kind == OP_ID_MARKED ? op_id_of_build(&image->id) : image->id;
}

bool op_images_are_same(const struct op_image *a, const struct op_image *b)
{
	const struct op_id a_id = op_image_unmarked_id(a), b_id = op_image_unmarked_id(b);

	if (has_mark(&a->id) == has_mark(&b->id))
		return op_id_equal(&a->id, &b->id);
	if (a->kind != b->kind)
		return false;
	/* Of a file that could not be read, only the name backs up the build-id. */
	if (!a->segment_count || !b->segment_count)
		return op_id_equal(&a_id, &b_id) &&
		       !strcmp(op_base_name(a->name), op_base_name(b->name));
	return op_id_same_build(&a_id, &b_id) && a->segment_count == b->segment_count &&
	       !memcmp(a->segments, b->segments, a->segment_count * sizeof(*a->segments));
}

uint64_t op_image_address(const struct op_image *image, uint64_t key)
{
	if (image->kind == OP_IMAGE_RUNTIME || key - OP_FIRST_SITE_KEY <= UINT32_MAX)
		return 0;
	if (image->kind == OP_IMAGE_ANON)
		return image->start + (key & ((UINT64_C(1) << OP_ANON_OFFSET_BITS) - 1));
	for (size_t i = 0; i < image->segment_count; i++) {
		const struct op_segment *segment = &image->segments[i];

		if (key - segment->offset < segment->size)
			return key - segment->offset + segment->address;
	}
	return key;
}

int op_compare_names(const void *left, const void *right)
{
	const struct op_name *a = left, *b = right;

	if (a->start != b->start)
		return OP_COMPARE(a->start, b->start);
	return OP_COMPARE(b->size, a->size) ?: strcmp(a->name, b->name);
}

bool op_is_unnamed_oprofile_kernel(const char *name)
{
	return !strcmp(name, "/no-vmlinux") || !strcmp(name, "/proc/kallsyms");
}
