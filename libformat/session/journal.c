// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/session/journal.h"

#include <inttypes.h>
#include <stdio.h>

#include "libformat/check.h"
#include "libformat/codec/fields.h"
#include "libformat/select/expansion.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

#define SUFFIX ".ops"
#define PORTABLE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._+-"

enum { NAME_STEM_MAX = 64, NAME_ID_BYTES = 4 };
enum { CHANGE_DETAIL_MASK = 3, CHANGE_IS_NEW = 4 };

/* No real session gets near this generation, and counting on from it cannot overflow. */
#define MAX_GENERATION (UINT64_C(1) << 62)

struct op_sample_file op_sample_file_for(const struct op_id *image, const char *path,
					 uint64_t generation)
{
	struct op_sample_file file = { .generation = generation, .image = *image };
	const char *base = *op_base_name(path) ? op_base_name(path) : "unknown";
	size_t len = strnlen(base, NAME_STEM_MAX);

	for (size_t i = 0; i < len; i++) {
		bool safe = strchr(PORTABLE_CHARACTERS, base[i]) && (i || !strchr(".-", base[i]));

		file.prefix[i] = (char)(safe ? base[i] : '_');
	}
	file.prefix[len] = '.';
	op_format_hex(image->bytes, NAME_ID_BYTES, file.prefix + len + 1);
	return file;
}

struct op_file_name op_sample_file_name(const struct op_sample_file *file)
{
	struct op_file_name name;

	snprintf(name.text, sizeof(name.text), "%s.%" PRIu64 SUFFIX, file->prefix,
		 file->generation);
	return name;
}

uint64_t op_sample_file_generation(const char *name)
{
	struct op_file_name copy;
	size_t len = strlen(name);
	uint64_t generation;

	if (len >= sizeof(copy.text) || strspn(name, PORTABLE_CHARACTERS) != len ||
	    !op_has_suffix(name, SUFFIX))
		return 0;
	snprintf(copy.text, sizeof(copy.text), "%.*s", (int)(len - strlen(SUFFIX)), name);

	char *number = strrchr(copy.text, '.');

	if (!number || !op_parse_u64(number + 1, 10, &generation) || generation > MAX_GENERATION)
		return 0;
	*number = '\0';

	const char *id = strrchr(copy.text, '.');
	size_t digits = 2 * (size_t)NAME_ID_BYTES;

	if (!id || strlen(id + 1) != digits || strspn(id + 1, "0123456789abcdef") != digits)
		return 0;
	return generation;
}

void op_journal_deinit(struct op_journal *journal)
{
	op_array_deinit(&journal->files);
	*journal = (struct op_journal){ 0 };
}

uint64_t op_journal_size(const struct op_journal *journal)
{
	uint64_t size = journal->length;

	for (size_t i = 0; i < journal->files.len; i++)
		size += journal->files.items[i].length;
	return size;
}

void op_journal_advance(struct op_journal *journal, size_t length)
{
	bool is_first = !journal->length;

	journal->length = length;
	if (is_first) {
		journal->first_length = length;
		journal->first_size = op_journal_size(journal);
	}
}

struct op_sample_file *op_journal_find(const struct op_journal *journal, uint64_t generation)
{
	struct op_sample_file *files = journal->files.items;
	const size_t at = OP_SEARCH(i, journal->files.len, files[i].generation < generation);

	return at < journal->files.len && files[at].generation == generation ? &files[at] : NULL;
}

int op_encode_commit(struct op_packer *packer, const struct op_file_change *changes, size_t count,
		     struct op_error *err, struct op_buffer *out)
{
	struct op_buffer *payload = &packer->payload;

	op_buffer_add_varint(payload, count);
	for (size_t i = 0; i < count; i++) {
		const struct op_sample_file *file = &changes[i].file;

		op_buffer_add_varint(payload,
				     file->generation - (i ? changes[i - 1].file.generation : 0));
		op_buffer_add_varint(payload, file->length);
		op_buffer_add_varint(payload,
				     file->detail | (changes[i].is_new ? CHANGE_IS_NEW : 0));
		if (changes[i].is_new) {
			op_add_id(payload, &file->image);
			op_buffer_add_string(payload, file->prefix);
		}
	}
	return op_pack_chunk(packer, OP_CHUNK_COMMIT, OP_CHUNK_REQUIRED, err, out);
}

/*
 * Decode the next change into @change. @change must hold the previous one, because generations are
 * stored as differences.
 */
static void take_change(struct op_fields *fields, struct op_file_change *change)
{
	struct op_sample_file *file = &change->file;
	uint64_t step = op_cursor_varint(&fields->in);

	if (!step || step > MAX_GENERATION - file->generation)
		op_fields_reject(fields, "generations are out of order");
	file->generation += step;
	file->length = op_cursor_varint(&fields->in);
	if (file->length > OP_LIMIT_FILE_SIZE)
		op_fields_reject(fields, "a file's length is over the limit");

	uint64_t flags = op_cursor_varint(&fields->in);

	file->detail = flags & CHANGE_DETAIL_MASK;
	change->is_new = flags & CHANGE_IS_NEW;
	if (!change->is_new)
		return;
	file->image = op_take_id(fields);

	const char *prefix = op_cursor_string(&fields->in);

	snprintf(file->prefix, sizeof(file->prefix), "%s", prefix);
	if (op_check_id(&file->image, NULL) || strlen(prefix) > OP_LIMIT_FILE_PREFIX ||
	    op_sample_file_generation(op_sample_file_name(file).text) != file->generation)
		op_fields_reject(fields, "a file's name is not valid");
}

/* Returns 0, OP_DAMAGED or -ENOMEM. */
static int apply_change(struct op_journal *journal, const struct op_file_change *change)
{
	struct op_sample_file *known = op_journal_find(journal, change->file.generation);
	size_t count = journal->files.len;

	if (known) {
		known->length = change->file.length;
		known->detail = change->file.detail;
		return 0;
	}
	if (!change->is_new || count == OP_LIMIT_FILES ||
	    (count && journal->files.items[count - 1].generation > change->file.generation))
		return OP_DAMAGED;
	return op_array_push(&journal->files, change->file) ? 0 : -ENOMEM;
}

static int apply_commit(struct op_journal *journal, struct op_unpacker *unpacker,
			const struct op_chunk *chunk, struct op_error *err)
{
	struct op_fields fields = { .err = err };
	struct op_file_change change = { 0 };
	int result = op_unpack_chunk(unpacker, chunk, err, &fields.in);

	if (result)
		return result;
	for (uint64_t left = op_cursor_varint(&fields.in); left; left--) {
		take_change(&fields, &change);
		if (fields.in.failed)
			break;
		int applied = apply_change(journal, &change);

		if (applied < 0)
			return op_fail_memory(err);
		if (applied)
			result = op_damaged(err, "the commit at byte %zu refers to an unknown file",
					    chunk->offset);
	}
	if (op_fields_result(&fields))
		return op_damaged(err, "in the commit at byte %zu, %s", chunk->offset,
				  err->message);
	return result;
}

/* Remembers the first damage found in a file while the rest of the file is read. */
struct faults {
	bool any;
	struct op_error first, latest;
};

/*
 * Handle the @result of a step whose message is in `faults->latest`. Damage is remembered and gives
 * 0. Any other failure is copied to @err and returned.
 */
static int note(struct faults *faults, int result, struct op_error *err)
{
	if (result < 0 && err)
		*err = faults->latest;
	if (result > 0 && !faults->any) {
		faults->any = true;
		faults->first = faults->latest;
	}
	return OP_MIN(result, 0);
}

int op_journal_parse(const struct op_buffer *content, const char *name, struct op_error *err,
		     struct op_journal *journal)
{
	OP_AUTO(op_unpacker_deinit) struct op_unpacker unpacker = { 0 };
	struct op_cursor file = op_cursor_over(content->data, content->len);
	struct faults faults = { 0 };
	struct op_error *fault = &faults.latest;
	uint64_t commit_bytes = 0;

	OP_TRY(note(&faults, op_read_file_header(&file, OP_FILE_JOURNAL, name, fault), err));
	journal->damaged = faults.any;
	journal->outdated = !faults.any && op_file_version(content->data) < OP_FORMAT_VERSION;
	while (op_cursor_left(&file)) {
		struct op_chunk chunk;
		int result = op_read_chunk(&file, name, fault, &chunk);

		OP_TRY(note(&faults, result, err));
		if (result || chunk.kind != OP_CHUNK_COMMIT)
			continue;
		if (chunk.raw_len <= OP_LIMIT_PAYLOAD)
			commit_bytes += chunk.raw_len;
		OP_TRY(op_check_commit_expansion(name, content->len, commit_bytes, err));
		OP_TRY(note(&faults, apply_commit(journal, &unpacker, &chunk, fault), err));
		/*
		 * Bad bytes count as damage only once a commit follows them. At the end of the
		 * file, they are an interrupted write.
		 */
		journal->damaged = faults.any;
		op_journal_advance(journal, file.pos);
	}
	if (journal->damaged && err)
		*err = faults.first;
	return 0;
}

int op_read_records(const uint8_t *data, size_t len, enum op_file_type type, const char *name,
		    struct op_unpacker *unpacker, struct op_sink *sink, struct op_error *err)
{
	struct op_cursor file = op_cursor_over(data, len);
	struct faults faults = { 0 };
	struct op_error *fault = &faults.latest;

	OP_TRY(note(&faults, op_read_file_header(&file, type, name, fault), err));
	while (op_cursor_left(&file)) {
		struct op_chunk chunk;

		/* These are nearly all of a file, and the pass that wants them verifies them. */
		if (sink->image && !sink->names && !sink->block && op_skip_counts_or_names(&file))
			continue;
		int result = op_read_chunk(&file, name, fault, &chunk);

		if (!result)
			result = op_decode_chunk(unpacker, &chunk, sink, fault);
		OP_TRY(note(&faults, result, err));
	}
	if (faults.any && err)
		*err = faults.first;
	return faults.any ? OP_DAMAGED : 0;
}
