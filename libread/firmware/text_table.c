// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/text_table.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>

#include "libread/firmware/typed_number.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

enum { ESCAPE = 0x1b, DOS_END_OF_FILE = 0x1a };

/* What word processors and spreadsheets put in place of plain characters. */
static const struct {
	const char *found, *plain;
} lookalikes[] = {
	{ "\r\r\n", "\n" },
	{ "\r\n", "\n" },
	{ "\n\r", "\n" },
	{ "\r", "\n" },
	{ "\f", "" },
	{ "\xef\xbb\xbf", "" },
	{ "\xe2\x80\x8b", "" },
	{ "\xc2\xa0", " " },
	{ "\xe2\x80\xaf", " " },
	{ "\xe2\x80\x89", " " },
	{ "\xe2\x80\x9c", "\"" },
	{ "\xe2\x80\x9d", "\"" },
	{ "\xe2\x80\x98", "'" },
	{ "\xe2\x80\x99", "'" },
};

/*
 * Name the UTF-16 encoding that @data starts in, or return NULL. Without a byte order mark, UTF-16
 * shows in the zero bytes of its first two characters, which no other text has.
 */
static const char *utf16_encoding(const uint8_t *data, size_t len)
{
	if (len < 4)
		return NULL;
	if (!memcmp(data, "\xff\xfe", 2) || (!data[1] && !data[3]))
		return "UTF-16LE";
	return !memcmp(data, "\xfe\xff", 2) || (!data[0] && !data[2]) ? "UTF-16BE" : NULL;
}

/* Fill the empty @utf8. Returns 0, -EILSEQ if @data is not in @encoding, or another -errno. */
static int convert_to_utf8(const char *encoding, const char *data, size_t len,
			   struct op_buffer *utf8)
{
	/* No character of these encodings takes more than twice its size in UTF-8. */
	size_t room = 2 * len + 1;
	char *in = (char *)data, *out = (char *)op_buffer_reserve(utf8, room);

	if (!out)
		return -ENOMEM;
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return -errno;
	const bool converted = iconv(converter, &in, &len, &out, &room) != (size_t)-1;

	iconv_close(converter);
	if (!converted)
		return -EILSEQ;
	utf8->len = (size_t)(out - (char *)utf8->data);
	return 0;
}

/* Lists in all 8-bit encodings can be read as Latin-1, because their numbers are in ASCII. */
static int decode(const char *data, size_t len, struct op_buffer *utf8)
{
	const char *utf16 = utf16_encoding((const uint8_t *)data, len);
	const size_t mark = len >= 3 && !memcmp(data, "\xef\xbb\xbf", 3) ? 3 : 0;
	int result = convert_to_utf8(utf16 ?: "UTF-8", data, len, utf8);

	if (result == -EILSEQ && !utf16)
		return convert_to_utf8("ISO-8859-1", data + mark, len - mark, utf8);
	return result;
}

/* The length of the terminal's control sequence at @at, such as a colour in a UART log; or 0. */
static size_t control_sequence_length(const uint8_t *at, size_t len)
{
	size_t end = 2;

	if (len <= end || at[0] != ESCAPE || at[1] != '[')
		return 0;
	while (end < len && at[end] >= '0' && at[end] <= '?')
		end++;
	return end < len && isalpha(at[end]) ? end + 1 : 0;
}

/*
 * Append the plain form of the text that starts at @at. Returns how many of the @len bytes were
 * used, or 0 at a control character that no text contains.
 */
static size_t add_plain(const uint8_t *at, size_t len, struct op_buffer *text)
{
	size_t run = control_sequence_length(at, len);

	if (run)
		return run;
	while (run < len && ((at[run] >= ' ' && at[run] < 0x80) || at[run] == '\t'))
		run++;
	if (run) {
		op_buffer_add(text, at, run);
		return run;
	}
	for (size_t i = 0; i < OP_COUNT_OF(lookalikes); i++) {
		size_t found = strlen(lookalikes[i].found);

		if (found <= len && memcmp(at, lookalikes[i].found, found) == 0) {
			op_buffer_add(text, lookalikes[i].plain, strlen(lookalikes[i].plain));
			return found;
		}
	}
	if (*at == DOS_END_OF_FILE)
		return 1;
	op_buffer_add(text, at, 1);
	return *at >= ' ' || *at == '\n' || *at == ESCAPE;
}

static int normalize(const void *data, size_t len, struct op_buffer *text)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer utf8 = { 0 };
	int result = len ? decode(data, len, &utf8) : 0;

	for (size_t at = 0, taken; !result && at < utf8.len; at += taken) {
		taken = add_plain(utf8.data + at, utf8.len - at, text);
		if (!taken)
			return -EILSEQ;
	}
	return result;
}

int op_text_read(const void *data, size_t len, const char *name, struct op_error *err,
		 struct op_buffer *text)
{
	const int result = normalize(data, len, text);

	if (result == -EILSEQ)
		return op_fail(err, EILSEQ, "%s is not text", name);
	if (result < 0)
		return op_fail(err, -result, "cannot decode %s with iconv: %s", name,
			       strerror(-result));
	op_buffer_text(text);
	return text->failed ? op_fail_memory(err) : 0;
}

void op_table_reader_deinit(struct op_table_reader *reader)
{
	op_array_deinit(&reader->cells);
	op_buffer_deinit(&reader->storage);
}

/*
 * Find the first character of @wanted outside quotes, or else the end of @text. A quote that is
 * never closed is an ordinary character.
 */
static char *find_unquoted(char *text, const char *wanted)
{
	for (; *text && !strchr(wanted, *text); text++) {
		if (*text == '"')
			text = strchr(text + 1, '"') ?: text;
	}
	return text;
}

static bool is_spreadsheet_error(const char *text)
{
	static const char *const errors[] = { "#N/A",	"#REF!", "#VALUE!", "#DIV/0!",
					      "#NAME?", "#NUM!", "#NULL!" };

	for (size_t i = 0; i < OP_COUNT_OF(errors); i++) {
		if (op_skip_prefix(text, errors[i]))
			return true;
	}
	return false;
}

/*
 * Remove a # or // comment from @line. The # in a column title such as "#" or "# of samples" does
 * not start a comment.
 */
static void cut_comment(char *line)
{
	bool numbered = false;

	if (line[0] == '#' && line[1] && strchr(",;", line[1]))
		line++;
	for (char *at = line; *(at = find_unquoted(at, "#/0123456789")); at++) {
		bool first = at == line + strspn(line, " \t");

		if (*at == '#' && is_spreadsheet_error(at))
			continue;
		numbered |= isdigit((unsigned char)*at) != 0;
		if ((*at == '#' && (first || (numbered && isblank((unsigned char)at[-1])))) ||
		    (*at == '/' && at[1] == '/')) {
			*at = '\0';
			return;
		}
	}
}

static bool is_number(const char *text)
{
	return strpbrk(text, "0123456789") && op_typed_address(text).valid;
}

/*
 * Is the word that ends at @end only the first digit group of a number, like the 1 of `1
 * 234;0x8000100`?
 */
static bool is_digit_group(const char *word, const char *end)
{
	return end - word <= 3 && strspn(end + 1, "0123456789") == 3 &&
	       !isalpha((unsigned char)end[4]);
}

/*
 * Does a number, followed by a space, come before @mark? If so, as in `0x8000100 1,234`, spaces
 * separate the cells and @mark is not the delimiter.
 */
static bool has_number_before(char *line, const char *mark)
{
	for (char *word = line + strspn(line, " ");;) {
		char *end = find_unquoted(word, " "), *next = end + strspn(end, " ");

		if (next >= mark || is_digit_group(word, end))
			return false;
		*end = '\0';
		bool number = is_number(word);

		*end = ' ';
		if (number)
			return true;
		word = next;
	}
}

static char *unwrap(char *cell)
{
	cell += strspn(cell, " \t\"'=[{");
	size_t len = strlen(cell);

	while (len && strchr(" \t\"',;:]}", cell[len - 1]))
		cell[--len] = '\0';
	return cell;
}

static size_t count_numbers(char *line, const char *delimiter)
{
	size_t count = 0;

	for (char *end;; line = end + 1) {
		char cell[64] = "";

		end = find_unquoted(line, delimiter);
		if ((size_t)(end - line) < sizeof(cell))
			memcpy(cell, line, (size_t)(end - line));
		count += is_number(unwrap(cell));
		if (!*end)
			return count;
	}
}

/*
 * A function name or a count may itself contain a comma or another delimiter, so choose the
 * delimiter that yields the most numeric cells.
 */
static char choose_delimiter(char *line)
{
	static const char *const marks[] = { "\t", ";", "|", "," };
	char *text = line + strspn(line, " \t");
	const char *best = NULL;

	for (size_t i = 0; i < OP_COUNT_OF(marks); i++) {
		const char *at = find_unquoted(text, marks[i]);

		if (!at[strspn(at, " \t")] || (*at != '\t' && has_number_before(text, at)))
			continue;
		if (!best || count_numbers(text, marks[i]) > count_numbers(text, best))
			best = marks[i];
	}
	if (best && !count_numbers(text, best) && strpbrk(text, "=:") && strcasestr(text, "0x")) {
		/*
		 * In `pc=0x100, task=3` the commas only separate key-value pairs, so treat them as
		 * spaces.
		 */
		for (char *at = text; *(at = find_unquoted(at, best)); at++)
			*at = isdigit((unsigned char)at[1]) ? *at : ' ';
		return ' ';
	}
	if (best)
		return *best;
	return line[0] == '\t' && !strchr(line, ' ') ? '\t' : ' ';
}

/* A colon ends a word in `pc:0x100` and `0x100:5`, but not in a time of day. */
static char *word_end(char *word)
{
	const char *start = word + strspn(word, "[(");
	bool time_like =
		isdigit((unsigned char)start[0]) && tolower((unsigned char)start[1]) != 'x';

	return find_unquoted(word, time_like ? " \t=" : " \t=:");
}

static bool split(struct op_table_reader *reader, char *line)
{
	const char delimiters[] = { reader->delimiter, '\0' };
	bool has_content = false;

	reader->cells.len = 0;
	reader->keyed = 0;
	for (bool more = true; more;) {
		char *end = *delimiters == ' ' ? word_end(line) : find_unquoted(line, delimiters);
		const char mark = *end;

		more = mark;
		*end = '\0';
		char *cell = unwrap(line);

		has_content |= *cell != '\0';
		if ((*cell || *delimiters != ' ') && !op_array_push(&reader->cells, cell))
			reader->failed = true;
		const size_t next = reader->cells.len;

		if ((mark == '=' || mark == ':') && next && next < 64 &&
		    isalpha((unsigned char)*reader->cells.items[next - 1]) &&
		    !is_number(reader->cells.items[next - 1]))
			reader->keyed |= UINT64_C(1) << next;
		line = end + 1;
	}
	return has_content;
}

bool op_table_next_row(struct op_table_reader *reader)
{
	while (*reader->rest && !reader->failed) {
		size_t len = strcspn(reader->rest, "\n");
		char *line = (char *)op_buffer_reserve(&reader->storage, len + 1);

		reader->failed = !line;
		if (!line)
			break;
		memcpy(line, reader->rest, len);
		line[len] = '\0';
		reader->rest += len + (reader->rest[len] == '\n');
		reader->line++;
		if (reader->reads_comments)
			line += strspn(line, "# \t");
		cut_comment(line);
		reader->delimiter = choose_delimiter(line);
		if (split(reader, line))
			return !reader->failed;
	}
	return false;
}

const char *op_table_key(const struct op_table_reader *reader, size_t column)
{
	return column < 64 && reader->keyed >> column & 1 ? op_table_cell(reader, column - 1) : "";
}

void op_table_drop_empty_cells(struct op_table_reader *reader)
{
	size_t kept = 0;

	for (size_t i = 0; i < reader->cells.len; i++) {
		if (*reader->cells.items[i])
			reader->cells.items[kept++] = reader->cells.items[i];
	}
	reader->cells.len = kept;
}
