// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/word_dump.h"

#include <ctype.h>
#include <inttypes.h>

#include "libread/firmware/text_table.h"
#include "libutil/text.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define BLANKS " \t"

enum { WORD_BYTES = 4, WORD_DIGITS = 8 };

const char *const op_word_format_names[] = { "text", "le32", "be32", NULL };

struct dump_reader {
	const char *name;
	const struct op_code_map *code;
	const struct op_notices *notices;
	struct op_error *err;
	struct op_pc_samples *samples;
	struct op_dict counts; /* by address */
	size_t line;
	bool has_lines; /* a line of the dump has been read, so the next two fields are set */
	uint64_t first_address, next_address;
};

static void dump_reader_deinit(struct dump_reader *r)
{
	op_dict_deinit(&r->counts);
}

static int add_word(struct dump_reader *r, uint64_t word)
{
	if (!word)
		return 0;
	if (!op_code_map_contains(r->code, &word)) {
		op_pc_samples_drop(r->samples, word, 1);
		return 0;
	}
	uint64_t *count = op_dict_add(&r->counts, &word, sizeof(word), NULL);

	if (!count)
		return op_fail_memory(r->err);
	++*count;
	r->samples->inside++;
	return 0;
}

static int read_raw(struct dump_reader *r, struct op_cursor words)
{
	if (words.len % WORD_BYTES)
		return op_hint(r->err,
			       op_fail(r->err, EINVAL,
				       "%s has %zu bytes, which is no whole number of 32-bit words",
				       r->name, words.len),
			       "Save the whole buffer, and nothing else.");
	while (op_cursor_left(&words))
		OP_TRY(add_word(r, op_cursor_u32(&words)));
	return 0;
}

static const char *skip_hex_prefix(const char *text)
{
	return op_skip_prefix(text, "0x") ?: op_skip_prefix(text, "0X") ?: text;
}

/*
 * gdb ends no line after a prompt unless a terminal echoes the answer, so with commands from a pipe
 * the next line of the dump follows the prompt directly.
 */
static const char *skip_gdb_prompts(const char *line)
{
	static const char pager_end[] = "paging--";
	const char *pager = op_skip_prefix(line, "--Type <") ? strstr(line, pager_end) : NULL;

	if (pager)
		line = pager + strlen(pager_end);
	while (op_skip_prefix(line, "(gdb) "))
		line += strlen("(gdb) ");
	return line;
}

/*
 * Read the place in memory with which a debugger starts each line: `0x2000 <samples+16>:`,
 * `0x2000:` or `2000 =`. Returns what follows it, or NULL for another line, such as a prompt.
 */
static const char *read_place(const char *line, uint64_t *ret)
{
	const char *digits = skip_hex_prefix(line + strspn(line, BLANKS));
	const char *rest = digits + strspn(digits, HEX_DIGITS);

	if (!isdigit((unsigned char)line[strspn(line, BLANKS)]) && rest - digits != WORD_DIGITS)
		return NULL;
	if (rest == digits)
		return NULL;
	*ret = strtoull(digits, NULL, 16);
	rest += strspn(rest, BLANKS);
	/* A C++ name may hold any punctuation, but the words after it have no colon. */
	if (*rest == '<')
		rest = strrchr(rest, ':') ?: rest;
	return *rest == ':' || *rest == '=' ? rest + 1 : NULL;
}

/* A line follows the one before it, or starts the buffer again in a later dump. */
static void check_place(struct dump_reader *r, uint64_t place)
{
	if (!r->has_lines)
		r->first_address = place;
	else if (place != r->next_address && place != r->first_address)
		op_notify(r->notices, "A line may have been lost or copied twice.",
			  "%s:%zu: the dump goes on at 0x%" PRIx64 ", where 0x%" PRIx64 " was due",
			  r->name, r->line, place, r->next_address);
	r->has_lines = true;
	r->next_address = place;
}

static int read_line(struct dump_reader *r, const char *line)
{
	uint64_t place;
	const char *word = read_place(skip_gdb_prompts(line), &place);

	if (!word)
		return 0;
	check_place(r, place);
	for (size_t len; *(word += strspn(word, BLANKS)); word += len) {
		const char *digits = skip_hex_prefix(word);

		len = strcspn(word, BLANKS);
		if (word + len - digits != WORD_DIGITS || strspn(digits, HEX_DIGITS) != WORD_DIGITS)
			return op_hint(
				r->err,
				op_fail(r->err, EINVAL,
					"%s:%zu: '%.*s' is not a 32-bit word in hex", r->name,
					r->line, (int)OP_MIN(len, (size_t)60), word),
				"Dump the buffer with x/wx, mdw or mem32, or remove the line.");
		OP_TRY(add_word(r, strtoull(digits, NULL, 16)));
		r->next_address += WORD_BYTES;
	}
	return 0;
}

static int read_text(struct dump_reader *r, const void *data, size_t len)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	const int result = op_text_read(data, len, r->name, r->err, &text);

	if (result == -EILSEQ)
		return op_hint(r->err, result, "For raw bytes, use --words=le32 or --words=be32.");
	OP_TRY(result);
	char *rest = (char *)text.data;

	for (const char *line; (line = op_next_line(&rest));) {
		r->line++;
		OP_TRY(read_line(r, line));
	}
	if (!r->has_lines)
		return op_hint(
			r->err, op_fail(r->err, ENODATA, "%s has no line of a dump", r->name),
			"Each starts with its place in memory, as in 0x20000000: 0x08000130. A plain list of addresses needs no --words.");
	return 0;
}

int op_word_dump_read(const void *data, size_t len, enum op_word_format format, const char *name,
		      const struct op_code_map *code, const struct op_notices *notices,
		      struct op_error *err, struct op_pc_samples *samples)
{
	OP_AUTO(dump_reader_deinit) struct dump_reader r = {
		name, code, notices, err, samples, .counts.value_size = sizeof(uint64_t),
	};
	struct op_cursor words = op_cursor_over(data, len);

	words.big_endian = format == OP_WORDS_BE32;
	OP_TRY(format == OP_WORDS_TEXT ? read_text(&r, data, len) : read_raw(&r, words));
	if (!samples->inside && !samples->outside)
		return op_hint(err, op_fail(err, ENODATA, "%s holds no samples", name),
			       "Every word is zero. Let the firmware fill the buffer first.");
	if (!samples->inside)
		return op_code_map_hint(
			code, op_fail(err, ENODATA, "%s: no sample is inside %s", name, code->path),
			err);
	for (size_t i = 0; i < op_dict_len(&r.counts); i++) {
		const uint64_t *count = op_dict_at(&r.counts, i);
		struct op_entry hit = { .count = *count, .weight = *count };

		memcpy(&hit.key, op_dict_entry_of(count)->key, sizeof(hit.key));
		if (!op_array_push(&samples->hits, hit))
			return op_fail_memory(err);
	}
	return 0;
}

const char *op_word_dump_likely_format(const void *data, size_t len, const struct op_code_map *code)
{
	for (enum op_word_format format = OP_WORDS_TEXT; format <= OP_WORDS_BE32; format++) {
		OP_AUTO(op_pc_samples_deinit) struct op_pc_samples samples = { 0 };

		if (op_word_dump_read(data, len, format, "", code, NULL, NULL, &samples) == 0 &&
		    samples.inside > samples.outside)
			return op_word_format_names[format - OP_WORDS_TEXT];
	}
	return NULL;
}
