// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Folded stacks: `app;outer;inner COUNT`, sorted. Stacks that read the same are one line, even if
 * they differ in build, in inlining or in being cut.
 */
#include "libutil/escape.h"
#include "opexport/export.h"

struct item {
	const char *word; /* interned, so that equal words are equal pointers */
	uint32_t node;
};

/* The sorted items that are still to be written at one depth. */
struct level {
	size_t next, end;
	size_t prefix_len;
};

struct folder {
	const struct op_call_tree *tree;
	struct op_dict words;
	op_strings function_words;
	OP_ARRAY(struct item) items;
	OP_ARRAY(struct level) levels;
	struct op_buffer line;
	struct export_scale scale;
};

static void folder_deinit(struct folder *folder)
{
	op_dict_deinit(&folder->words);
	op_array_deinit(&folder->function_words);
	op_array_deinit(&folder->items);
	op_array_deinit(&folder->levels);
	op_buffer_deinit(&folder->line);
}

/* Readers take a number after a space for a count, a leading # for a comment, and trim the ends. */
static bool would_mislead(const char *text, const char *at)
{
	if (*at == ' ')
		return at == text || !at[1 + strspn(at + 1, "0123456789.")];
	return *at == ';' || (*at == '#' && at == text);
}

static const char *make_word(struct folder *folder, const char *name)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer escaped = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer word = { 0 };

	op_escape_text(&escaped, name[0] ? name : "[unknown]");
	const char *text = op_buffer_text(&escaped);

	for (const char *at = text; *at; at++) {
		if (would_mislead(text, at))
			op_buffer_printf(&word, "\\x%02x", (unsigned int)*at);
		else
			op_buffer_add(&word, at, 1);
	}
	text = op_buffer_text(&word);
	return escaped.failed || word.failed ? NULL : op_dict_intern(&folder->words, text);
}

static int compare_items(const void *a, const void *b)
{
	return strcmp(((const struct item *)a)->word, ((const struct item *)b)->word);
}

/* The items from @first on become a level, below what the line holds. */
static bool descend(struct folder *folder, size_t first)
{
	struct level level = { first, folder->items.len, folder->line.len };

	if (level.next == level.end)
		return true;
	op_sort(folder->items.items + first, level.end - first, sizeof(struct item), compare_items);
	return op_array_push(&folder->levels, level);
}

static bool start(struct folder *folder)
{
	const struct op_call_tree *tree = folder->tree;

	for (size_t i = 0; i < tree->functions.len; i++) {
		const char *word = make_word(folder, tree->functions.items[i]->label);

		if (!word || !op_array_push(&folder->function_words, word))
			return false;
	}
	for (size_t i = 0; i < tree->roots.len; i++) {
		const struct op_call_root *root = &tree->roots.items[i];
		struct item item = { make_word(folder, op_base_name(root->app->path)), root->node };

		if (!item.word || !op_array_push(&folder->items, item))
			return false;
	}
	return descend(folder, 0);
}

static bool add_children(struct folder *folder, const struct op_call_node *parent)
{
	const struct op_call_node *nodes = folder->tree->nodes.items;

	for (uint32_t at = parent->first_child; at != OP_CALL_NONE; at = nodes[at].next_sibling) {
		struct item item = { folder->function_words.items[nodes[at].function->index], at };

		if (!op_array_push(&folder->items, item))
			return false;
	}
	return true;
}

/* Write the deepest level's next word, and go down to what it calls. */
static bool advance(struct folder *folder, struct op_buffer *out)
{
	struct level *level = &folder->levels.items[folder->levels.len - 1];
	const char *word = folder->items.items[level->next].word;
	size_t end = level->end;
	struct op_tally own = { 0 };

	folder->items.len = end;
	folder->line.len = level->prefix_len;
	op_buffer_add(&folder->line, word, strlen(word));
	while (level->next < end && folder->items.items[level->next].word == word) {
		const struct op_call_node *node =
			&folder->tree->nodes.items[folder->items.items[level->next++].node];

		op_tally_add(&own, node->self);
		if (!add_children(folder, node))
			return false;
	}
	if (level->next == end)
		folder->levels.len--;
	const uint64_t samples = export_scale_next(&folder->scale, own);

	if (samples) {
		op_buffer_add(out, folder->line.data, folder->line.len);
		op_buffer_printf(out, " %llu\n", (unsigned long long)samples);
	}
	op_buffer_add(&folder->line, ";", 1);
	return !folder->line.failed && descend(folder, end);
}

static int write_folded(struct export_job *job, struct op_error *err)
{
	OP_AUTO(folder_deinit) struct folder folder = { .tree = &job->tree,
							.scale = export_scale_of(job) };

	if (!start(&folder))
		return op_fail_memory(err);
	while (folder.levels.len && op_output_continue(&job->out)) {
		if (!advance(&folder, &job->out.text))
			return op_fail_memory(err);
	}
	return 0;
}

const struct format folded_format = { .name = "folded", .one_event = true, .write = write_folded };
