// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/formats/llvm_records.h"

#include <ctype.h>
#include <inttypes.h>

#include "libutil/cleanup.h"

struct record {
	struct llvm_record_key key;
	uint64_t count;
	uint64_t total; /* of a function: the sum of its lines and of its inlined calls */
	uint32_t copy; /* the last that gave it a count */
	uint64_t from_earlier_copies;
};

typedef OP_ARRAY(const struct record *) record_list;

void llvm_records_deinit(struct llvm_records *records)
{
	op_dict_deinit(&records->records);
	op_dict_deinit(&records->names);
}

bool llvm_name_is_valid(const char *name, enum llvm_record_kind kind)
{
	/* A line that starts with one of these is a count, a comment, a context or metadata. */
	if (!name || !name[0] || strchr("0123456789 #[!", name[0]))
		return false;
	for (const char *at = name; *at; at++) {
		if (iscntrl((unsigned char)*at) || (*at == ' ' && kind == LLVM_CALL_TARGET))
			return false;
	}
	return true;
}

void llvm_records_start_copy(struct llvm_records *records)
{
	records->copy++;
}

int llvm_records_add(struct llvm_records *records, struct llvm_record_key key, uint64_t count,
		     struct op_error *err, uint32_t *ret)
{
	if (key.name && !(key.name = op_dict_intern(&records->names, key.name)))
		return op_fail_memory(err);
	records->records.value_size = sizeof(struct record);
	struct record *record = op_dict_add(&records->records, &key, sizeof(key), NULL);

	if (!record)
		return op_fail_memory(err);
	record->key = key;
	if (record->copy != records->copy) {
		record->copy = records->copy;
		record->from_earlier_copies = record->count;
	}
	record->count =
		OP_MAX(record->count, op_add_saturating(record->from_earlier_copies, count));
	*ret = op_dict_entry_of(record)->index;
	return 0;
}

/* A parent comes before its children, so one pass from the end is enough. */
static void add_up_totals(struct op_dict *records)
{
	for (size_t i = op_dict_len(records); i-- > 0;) {
		const struct record *record = op_dict_at(records, i);

		if (record->key.parent == LLVM_NO_PARENT || record->key.kind == LLVM_CALL_TARGET)
			continue;
		struct record *parent = op_dict_at(records, record->key.parent);

		op_increase(&parent->total,
			    record->key.kind == LLVM_LINE ? record->count : record->total);
	}
}

static int compare_records(const void *left, const void *right)
{
	const struct record *a = *(const struct record *const *)left;
	const struct record *b = *(const struct record *const *)right;

	if (a->key.parent != b->key.parent)
		return OP_COMPARE(a->key.parent, b->key.parent);
	if (a->key.kind != b->key.kind)
		return OP_COMPARE(a->key.kind, b->key.kind);
	if (a->key.line_offset != b->key.line_offset)
		return OP_COMPARE(a->key.line_offset, b->key.line_offset);
	if (a->key.discriminator != b->key.discriminator)
		return OP_COMPARE(a->key.discriminator, b->key.discriminator);
	return OP_COMPARE(b->total, a->total) ?: strcmp(a->key.name ?: "", b->key.name ?: "");
}

static void write_position(struct op_buffer *text, const struct llvm_record_key *key, int depth)
{
	op_buffer_printf(text, "\n%*s%" PRIu32, depth, "", key->line_offset);
	if (key->discriminator)
		op_buffer_printf(text, ".%" PRIu32, key->discriminator);
	op_buffer_printf(text, ": ");
}

/* A record leaves its line open, since a line's call targets follow on it. */
static void write_children(const record_list *sorted, uint32_t parent, int depth,
			   struct op_output *out)
{
	for (size_t i = OP_SEARCH(at, sorted->len, sorted->items[at]->key.parent < parent);
	     i < sorted->len && sorted->items[i]->key.parent == parent; i++) {
		const struct record *record = sorted->items[i];
		const struct llvm_record_key *key = &record->key;

		if (!depth) {
			op_buffer_printf(&out->text, "%s:%" PRIu64 ":%" PRIu64, key->name,
					 record->total, record->count);
		} else if (key->kind == LLVM_CALL_TARGET) {
			op_buffer_printf(&out->text, " %s:%" PRIu64, key->name, record->count);
		} else if (key->kind == LLVM_LINE) {
			write_position(&out->text, key, depth);
			op_buffer_printf(&out->text, "%" PRIu64, record->count);
		} else {
			write_position(&out->text, key, depth);
			op_buffer_printf(&out->text, "%s:%" PRIu64, key->name, record->total);
		}
		write_children(sorted, op_dict_entry_of(record)->index, depth + 1, out);
		if (!depth) {
			op_output_add(out, "\n");
			op_output_continue(out);
		}
	}
}

int llvm_records_write(struct llvm_records *records, struct op_error *err, struct op_output *out)
{
	OP_AUTO(op_array_deinit_at) record_list sorted = { 0 };

	add_up_totals(&records->records);
	for (size_t i = 0; i < op_dict_len(&records->records); i++) {
		if (!op_array_push(&sorted, op_dict_at(&records->records, i)))
			return op_fail_memory(err);
	}
	op_array_sort(&sorted, compare_records);
	write_children(&sorted, LLVM_NO_PARENT, 0, out);
	return 0;
}
