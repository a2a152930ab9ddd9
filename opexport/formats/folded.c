// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Folded stacks: `app;outer;inner COUNT`, sorted. Stacks that read the same are one line, even if
 * they differ in build, in inlining or in being cut.
 */
#include "libutil/escape.h"
#include "opexport/formats/formats.h"

struct item {
	const char *word; /* interned, so that equal words are equal pointers */
	uint32_t node;
};

/* The sorted items that are still to be written at one depth. */
struct level {
	size_t next, end;
	size_t prefix_len;
};

struct writer {
	const struct op_call_tree *tree;
	struct op_dict words;
	op_strings function_words;
	OP_ARRAY(struct item) items;
	OP_ARRAY(struct level) levels;
	struct op_buffer line;
	struct export_scale scale;
};

static void writer_deinit(struct writer *writer)
{
	op_dict_deinit(&writer->words);
	op_array_deinit(&writer->function_words);
	op_array_deinit(&writer->items);
	op_array_deinit(&writer->levels);
	op_buffer_deinit(&writer->line);
}

/*
 * Must the character at @at in the name @text be escaped? Readers split at `;`, take a number after
 * a space for a count and a leading # for a comment, and trim spaces at the ends.
 */
static bool needs_escape(const char *text, const char *at)
{
	if (*at == ' ')
		return at == text || !at[1 + strspn(at + 1, "0123456789.")];
	return *at == ';' || (*at == '#' && at == text);
}

static const char *make_word(struct writer *writer, const char *name)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer escaped = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer word = { 0 };

	op_escape_text(&escaped, name[0] ? name : "[unknown]");
	const char *text = op_buffer_text(&escaped);

	for (const char *at = text; *at; at++) {
		if (needs_escape(text, at))
			op_buffer_printf(&word, "\\x%02x", (unsigned int)*at);
		else
			op_buffer_add(&word, at, 1);
	}
	text = op_buffer_text(&word);
	return escaped.failed || word.failed ? NULL : op_dict_intern(&writer->words, text);
}

static int compare_items(const void *a, const void *b)
{
	return strcmp(((const struct item *)a)->word, ((const struct item *)b)->word);
}

/*
 * Sort the items from @first on and push them as a new level, whose stacks all begin with the
 * current line.
 */
static bool descend(struct writer *writer, size_t first)
{
	struct level level = { first, writer->items.len, writer->line.len };

	if (level.next == level.end)
		return true;
	op_sort(writer->items.items + first, level.end - first, sizeof(struct item), compare_items);
	return op_array_push(&writer->levels, level);
}

static bool start(struct writer *writer)
{
	const struct op_call_tree *tree = writer->tree;

	for (size_t i = 0; i < tree->functions.len; i++) {
		const char *word = make_word(writer, tree->functions.items[i]->label);

		if (!word || !op_array_push(&writer->function_words, word))
			return false;
	}
	for (size_t i = 0; i < tree->roots.len; i++) {
		const struct op_call_root *root = &tree->roots.items[i];
		const char *name = root->owner ? root->owner->label : op_base_name(root->app->path);
		struct item item = { make_word(writer, name), root->node };

		if (!item.word || !op_array_push(&writer->items, item))
			return false;
	}
	return descend(writer, 0);
}

static bool add_children(struct writer *writer, const struct op_call_node *parent)
{
	const struct op_call_node *nodes = writer->tree->nodes.items;

	for (uint32_t at = parent->first_child; at != OP_CALL_NONE; at = nodes[at].next_sibling) {
		struct item item = { writer->function_words.items[nodes[at].function->index], at };

		if (!op_array_push(&writer->items, item))
			return false;
	}
	return true;
}

/*
 * Take the deepest level's next frame, write its line if it has samples of its own, and descend to
 * its callees.
 */
static bool advance(struct writer *writer, struct op_buffer *out)
{
	struct level *level = &writer->levels.items[writer->levels.len - 1];
	const char *word = writer->items.items[level->next].word;
	size_t end = level->end;
	struct op_tally own = { 0 };

	writer->items.len = end;
	writer->line.len = level->prefix_len;
	op_buffer_add(&writer->line, word, strlen(word));
	while (level->next < end && writer->items.items[level->next].word == word) {
		const struct op_call_node *node =
			&writer->tree->nodes.items[writer->items.items[level->next++].node];

		op_tally_add(&own, node->self);
		if (!add_children(writer, node))
			return false;
	}
	if (level->next == end)
		writer->levels.len--;
	const uint64_t samples = export_scale_next(&writer->scale, own);

	if (samples) {
		op_buffer_add(out, writer->line.data, writer->line.len);
		op_buffer_printf(out, " %llu\n", (unsigned long long)samples);
	}
	op_buffer_add(&writer->line, ";", 1);
	return !writer->line.failed && descend(writer, end);
}

static int write_folded(struct export_job *job, struct op_error *err)
{
	OP_AUTO(writer_deinit) struct writer writer = { .tree = &job->tree,
							.scale = export_scale_of(job) };

	if (!start(&writer))
		return op_fail_memory(err);
	while (writer.levels.len && op_output_continue(&job->out)) {
		if (!advance(&writer, &job->out.text))
			return op_fail_memory(err);
	}
	return 0;
}

/* formats.h declares this. */
const struct format folded_format = { .name = "folded",
				      .suffixes = (const char *const[]){ ".folded", ".collapsed",
									 NULL },
				      .one_event = true,
				      .write = write_folded };
