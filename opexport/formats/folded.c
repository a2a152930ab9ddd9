// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Folded stacks: `app;outer;inner COUNT`, sorted. Stacks that read the same are one line, even if
 * they differ in build, in inlining or in being cut. A comparison has two counts, the old one
 * first.
 */
#include <math.h>

#include "libutil/escape.h"
#include "opexport/formats/formats.h"
#include "opexport/job/sides.h"

struct item {
	const char *word; /* interned, so that equal words are equal pointers */
	uint32_t node;
	enum op_side side; /* OP_NEW if there is only one */
};

/* The sorted items that are still to be written at one depth. */
struct level {
	size_t next, end;
	size_t prefix_len;
};

struct side {
	const struct op_call_tree *tree;
	op_strings function_words;
	struct export_scale scale;
};

struct writer {
	const struct export_job *job;
	struct side sides[OP_SIDES];
	struct op_dict words;
	OP_ARRAY(struct item) items;
	OP_ARRAY(struct level) levels;
	struct op_buffer line;
};

static void writer_deinit(struct writer *writer)
{
	op_dict_deinit(&writer->words);
	for (int side = 0; side < OP_SIDES; side++)
		op_array_deinit(&writer->sides[side].function_words);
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

static bool add_roots(struct writer *writer, enum op_side side, const struct op_call_tree *tree)
{
	writer->sides[side].tree = tree;
	for (size_t i = 0; i < tree->functions.len; i++) {
		const char *label =
			export_shared_label(writer->job, tree->functions.items[i], &writer->words);
		const char *word = label ? make_word(writer, label) : NULL;

		if (!word || !op_array_push(&writer->sides[side].function_words, word))
			return false;
	}
	for (size_t i = 0; i < tree->roots.len; i++) {
		const struct op_call_root *root = &tree->roots.items[i];
		const char *name = root->owner ? export_shared_owner(writer->job, root->owner) :
						 op_base_name(root->app->path);
		struct item item = { make_word(writer, name), root->node, side };

		if (!item.word || !op_array_push(&writer->items, item))
			return false;
	}
	return true;
}

static bool start(struct writer *writer)
{
	const struct export_job *job = writer->job;

	return add_roots(writer, OP_NEW, &job->tree) &&
	       (!job->old || add_roots(writer, OP_OLD, &job->old->tree)) && descend(writer, 0);
}

static bool add_children(struct writer *writer, struct item parent)
{
	const struct side *side = &writer->sides[parent.side];
	const struct op_call_node *nodes = side->tree->nodes.items;

	for (uint32_t at = nodes[parent.node].first_child; at != OP_CALL_NONE;
	     at = nodes[at].next_sibling) {
		struct item item = { side->function_words.items[nodes[at].function->index], at,
				     parent.side };

		if (!op_array_push(&writer->items, item))
			return false;
	}
	return true;
}

static void write_line(struct writer *writer, const struct op_tally own[OP_SIDES],
		       struct op_buffer *out)
{
	const uint64_t old = export_scale_next(&writer->sides[OP_OLD].scale, own[OP_OLD]);
	const uint64_t new = export_scale_next(&writer->sides[OP_NEW].scale, own[OP_NEW]);

	if (!old && !new)
		return;
	op_buffer_add(out, writer->line.data, writer->line.len);
	if (writer->job->old)
		op_buffer_printf(out, " %llu", (unsigned long long)old);
	op_buffer_printf(out, " %llu\n", (unsigned long long)new);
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
	struct op_tally own[OP_SIDES] = { 0 };

	writer->items.len = end;
	writer->line.len = level->prefix_len;
	op_buffer_add(&writer->line, word, strlen(word));
	while (level->next < end && writer->items.items[level->next].word == word) {
		const struct item item = writer->items.items[level->next++];

		op_tally_add(&own[item.side],
			     writer->sides[item.side].tree->nodes.items[item.node].self);
		if (!add_children(writer, item))
			return false;
	}
	if (level->next == end)
		writer->levels.len--;
	write_line(writer, own, out);
	op_buffer_add(&writer->line, ";", 1);
	return !writer->line.failed && descend(writer, end);
}

/* Two counts compare as times only if a sample weighs the same in both, so convert the old ones. */
static struct export_scale scale_of_old(const struct export_job *job)
{
	const struct op_tally old = job->old->event->total, new = job->event->total;

	if (!old.weight || !new.weight)
		return export_scale_of(job->old);
	const long double count = roundl((long double)old.weight / new.weight *new.count);
	const struct op_tally whole = { count < UINT64_MAX ? (uint64_t)count : UINT64_MAX,
					old.weight };

	if (whole.count != old.count)
		op_notify(
			job->options->profile.notices, NULL,
			"the periods differ, so the old profile's %s samples are written as %s of the new one's period",
			op_format_count(old.count).text, op_format_count(whole.count).text);
	return (struct export_scale){ .whole = whole };
}

static int write_folded(struct export_job *job, struct op_error *err)
{
	OP_AUTO(writer_deinit) struct writer writer = { .job = job };

	writer.sides[OP_NEW].scale = export_scale_of(job);
	if (job->old)
		writer.sides[OP_OLD].scale = scale_of_old(job);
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
				      .compares = true,
				      .write = write_folded };
