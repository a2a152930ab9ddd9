// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/list_heading.h"

#include <ctype.h>
#include <strings.h>

#include "libread/firmware/typed_number.h"

static const char address_words[] = "address addresses addr adr adresse pc pcs ip eip rip vma";
static const char count_words[] = "count counts cnt samples hits hit n num freq frequency weight "
				  "ticks times total occurrences anzahl";
/*
 * A title with one of these words is neither address nor count, as in "return address" and
 * "cumulative samples".
 */
static const char excluding_words[] = "percent percentage pct share cum cumulative return caller "
				      "lr sp cycle cycles tick calls";
static const char other_words[] = "time timestamp date ms us ns index idx id seq no nr row rank "
				  "sample line size offset task thread tid pid cpu core irq xpsr "
				  "function func symbol name file module note notes comment";

static bool is_listed(const char *word, size_t len, const char *list)
{
	while (*list) {
		size_t listed = strcspn(list, " ");

		if (listed == len && strncasecmp(word, list, len) == 0)
			return true;
		list += listed + (list[listed] == ' ');
	}
	return false;
}

/* Words end at anything but a letter, and where a capital follows a small one. */
static size_t word_length(const unsigned char *at)
{
	size_t len = 1;

	while (isalpha(*at) && isalpha(at[len]) && !(islower(at[len - 1]) && isupper(at[len])))
		len++;
	return len;
}

static bool has_word(const char *title, const char *list)
{
	const unsigned char *at = (const unsigned char *)title;

	while (*at) {
		const size_t len = word_length(at);

		if (is_listed((const char *)at, len, list))
			return true;
		at += len;
	}
	return false;
}

enum op_column_role op_list_title_role(const char *title)
{
	if (strchr(title, '%') || has_word(title, excluding_words))
		return OP_COLUMN_OTHER;
	if (has_word(title, address_words) || strcasestr(title, "program counter"))
		return has_word(title, "count hits") ? OP_COLUMN_COUNT : OP_COLUMN_ADDRESS;
	if (has_word(title, count_words))
		return OP_COLUMN_COUNT;
	return has_word(title, other_words) ? OP_COLUMN_OTHER : OP_COLUMN_UNKNOWN;
}

enum op_list_context op_list_title_context(const char *title)
{
	if (op_list_title_role(title) != OP_COLUMN_OTHER)
		return OP_CONTEXT_NONE;
	if (has_word(title, "lr return"))
		return OP_CONTEXT_LINK;
	/* A title such as "task time" is about the task, and does not name it. */
	return has_word(title, "task thread") &&
			       (op_list_is_one_word(title) || has_word(title, "name")) ?
		       OP_CONTEXT_TASK :
		       OP_CONTEXT_NONE;
}

bool op_list_heading_read(const struct op_table_reader *row, struct op_list_heading *ret)
{
	struct op_list_heading heading = { .line = row->line, .width = row->cells.len };
	bool names_one = false;

	for (size_t i = 0; i < OP_MIN(row->cells.len, OP_LIST_COLUMNS); i++) {
		const char *title = op_table_cell(row, i);
		/*
		 * A "#" over the first column means row numbers. Over a later column it may mean
		 * counts.
		 */
		enum op_column_role role =
			!i && !strcmp(title, "#") ? OP_COLUMN_OTHER : op_list_title_role(title);

		if (op_looks_numeric(title) ||
		    (op_typed_address(title).valid && strpbrk(title, "0123456789")))
			return false;
		heading.roles[i] = role;
		heading.contexts[i] = op_list_title_context(title);
		names_one |= role == OP_COLUMN_ADDRESS || role == OP_COLUMN_COUNT;
		if (role != OP_COLUMN_COUNT && has_word(title, "hex hexadecimal"))
			heading.base = 16;
		else if (role != OP_COLUMN_COUNT && has_word(title, "dec decimal"))
			heading.base = 10;
	}
	if (names_one)
		*ret = heading;
	return names_one;
}

bool op_list_is_one_word(const char *text)
{
	return isalpha((unsigned char)*text) && !text[word_length((const unsigned char *)text)];
}

bool op_list_heading_read_comment(const struct op_table_reader *row, struct op_list_heading *ret)
{
	for (size_t i = 0; i < row->cells.len; i++) {
		const char *title = op_table_cell(row, i);

		/*
		 * A comment such as "PC sample" describes the whole list, and does not name two
		 * columns.
		 */
		if (strchr(title, ' ') || op_list_title_role(title) == OP_COLUMN_UNKNOWN ||
		    !strcasecmp(title, "sample"))
			return false;
	}
	return op_list_heading_read(row, ret);
}

bool op_list_row_is_total(const struct op_table_reader *row)
{
	for (size_t i = 0; i < row->cells.len; i++) {
		if (*op_table_cell(row, i))
			return has_word(op_table_cell(row, i), "total totals sum summe");
	}
	return false;
}
