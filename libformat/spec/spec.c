// SPDX-License-Identifier: GPL-2.0-or-later
/* Parsing the words of a command line into a struct op_spec. */
#include "libformat/spec/spec.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#include "libformat/archive/archive.h"
#include "libformat/session/session.h"
#include "libformat/spec/tags.h"
#include "libformat/spec/time_span.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"

#define FIELD(member) offsetof(struct op_spec, member)

const struct op_tag op_tags[] = {
	{ "archive", OP_TAG_TEXT, FIELD(archives), .example = "device.opar" },
	{ "fleet", OP_TAG_SINGLE, FIELD(fleets), .example = "https://HOST:8443" },
	{ "session", OP_TAG_TEXT, FIELD(sessions), .example = "previous" },
	{ "session-exclude", OP_TAG_TEXT, FIELD(excluded_sessions), .example = "previous" },
	{ "program", OP_TAG_PROGRAM, FIELD(programs), "postgres", .series_label = OP_LABEL_APP },
	{ "thread", OP_TAG_THREAD, FIELD(threads), "'worker*'", .series_label = OP_LABEL_THREAD },
	{ "image", OP_TAG_PATH, FIELD(apps), .example = "/usr/bin/xz" },
	{ "lib-image", OP_TAG_PATH, FIELD(images), .example = "'*/libc.so*'" },
	{ "image-exclude", OP_TAG_PATH, FIELD(excluded_images), .example = "vmlinux" },
	{ "event", OP_TAG_TEXT, FIELD(events), .example = "TIMER" },
	{ "count", OP_TAG_NUMBER, FIELD(counts), .example = "100000" },
	{ "unit-mask", OP_TAG_NUMBER, FIELD(unit_masks), .example = "0x41" },
	{ "cpu", OP_TAG_NUMBER_OR_ALL, FIELD(cpus), "0,1", .series_label = OP_LABEL_CPU },
	{ "tgid", OP_TAG_NUMBER_OR_ALL, FIELD(tgids), "1234", .series_label = OP_LABEL_TGID },
	{ "tid", OP_TAG_NUMBER_OR_ALL, FIELD(tids), "1234", .series_label = OP_LABEL_TID },
	{ "cgroup", OP_TAG_SUBTREE, FIELD(cgroups), "/system.slice",
	  .series_label = OP_LABEL_CGROUP },
	{ "region", OP_TAG_NESTED, FIELD(regions), "parse", .series_label = OP_LABEL_REGION },
	{ "state", OP_TAG_GLOB, FIELD(states), "blocked", .series_label = OP_LABEL_STATE },
	{ "host", OP_TAG_GLOB, FIELD(hosts), "'web*'", .run_label = OP_RUN_HOST },
	{ "since", OP_TAG_SINGLE, FIELD(since), .example = "2h" },
	{ "until", OP_TAG_SINGLE, FIELD(until), .example = "03:00" },
	{ 0 },
};

#define refuse(err, hint, ...) op_hint(err, op_fail(err, EINVAL, __VA_ARGS__), "%s", hint)

static const char braces_hint[] = "To compare two profiles, write: { session:old } { session:new }";

static bool contains(const op_strings *list, const char *text)
{
	for (size_t i = 0; i < list->len; i++) {
		if (!strcmp(list->items[i], text))
			return true;
	}
	return false;
}

static bool is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0;
}

/* ---- Values ---- */

static int add_text(struct op_spec *spec, op_strings *list, const char *text, struct op_error *err)
{
	if (contains(list, text))
		return 0;
	const char *copy = op_arena_strdup(&spec->arena, text);

	return copy && op_array_push(list, copy) ? 0 : op_fail_memory(err);
}

/*
 * Add @word and, if it names a file, its real path. @word is kept too, because a recording from
 * another machine may not have our symbolic links.
 */
static int add_path(struct op_spec *spec, op_strings *list, const char *word, struct op_error *err)
{
	OP_AUTO_FREE char *real = realpath(word, NULL);

	OP_TRY(add_text(spec, list, word, err));
	return real ? add_text(spec, list, real, err) : 0;
}

static int add_subtree(struct op_spec *spec, op_strings *list, const char *word,
		       struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer glob = { 0 };
	size_t len = strlen(word);

	while (len > 1 && word[len - 1] == '/')
		len--;
	op_buffer_printf(&glob, "%s%.*s", strchr("/*[", *word) ? "" : "/", (int)len, word);
	const char *text = op_buffer_text(&glob);

	return glob.failed ? op_fail_memory(err) : add_text(spec, list, text, err);
}

static int add_number(struct op_spec *spec, const struct op_tag *tag, const char *text,
		      struct op_error *err)
{
	bool takes_all = tag->type == OP_TAG_NUMBER_OR_ALL;
	struct op_short_text decimal = { "all" };
	uint64_t number;

	if (op_parse_u64(text, 0, &number))
		snprintf(decimal.text, sizeof(decimal.text), "%" PRIu64, number);
	else if (!takes_all || strcasecmp(text, "all") != 0)
		return op_hint(err,
			       op_fail(err, EINVAL, "%s: takes numbers%s, not \"%s\"", tag->name,
				       takes_all ? " or \"all\"" : "", text),
			       "For example: %s:%s", tag->name, tag->example);
	return add_text(spec, op_tag_values(tag, spec), decimal.text, err);
}

static int add_value(struct op_spec *spec, const struct op_tag *tag, const char *text,
		     struct op_error *err)
{
	switch (tag->type) {
	case OP_TAG_NUMBER:
	case OP_TAG_NUMBER_OR_ALL:
		return add_number(spec, tag, text, err);
	case OP_TAG_SUBTREE:
		return add_subtree(spec, op_tag_values(tag, spec), text, err);
	case OP_TAG_PATH:
	case OP_TAG_PROGRAM:
		return add_path(spec, op_tag_values(tag, spec), text, err);
	default:
		return add_text(spec, op_tag_values(tag, spec), text, err);
	}
}

static int set_tag(struct op_spec *spec, const struct op_tag *tag, const char *list,
		   struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_strings items = { 0 };
	op_strings *values = op_tag_values(tag, spec);

	if (!*list)
		return op_hint(err, op_fail(err, EINVAL, "%s: has no value", tag->name),
			       "Put it straight after the colon, as in %s:%s", tag->name,
			       tag->example);
	values->len = 0;
	if (tag->type == OP_TAG_SINGLE)
		return add_value(spec, tag, list, err);
	if (!op_split_list(list, &spec->arena, &items))
		return op_fail_memory(err);
	for (size_t i = 0; i < items.len; i++) {
		if (!*items.items[i])
			return refuse(
				err,
				"Separate values with one comma and no space; \\, is a comma in a value.",
				"%s:%s has an empty value in its list", tag->name, list);
		OP_TRY(add_value(spec, tag, items.items[i], err));
	}
	if (tag->type == OP_TAG_NUMBER_OR_ALL && contains(values, "all"))
		values->len = 0;
	return 0;
}

/* ---- Words ---- */

/* The length of the tag that @word starts with, known or not; 0 if it has none. */
static size_t tag_length(const char *word)
{
	size_t len =
		strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");

	return word[len] == ':' ? len : 0;
}

static int refuse_tag(const char *word, size_t len, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer names = { 0 };

	for (const struct op_tag *tag = op_tags; tag->name; tag++)
		op_buffer_printf(&names, " %s:", tag->name);
	return op_hint(
		err, op_fail(err, EINVAL, "unknown tag \"%.*s:\" in \"%s\"", (int)len, word, word),
		"The tags are%s", op_buffer_text(&names));
}

static int add_word(struct op_spec *spec, const char *word, struct op_error *err)
{
	size_t len = tag_length(word);

	if (!*word)
		return refuse(err, "Is a shell variable unset?",
			      "the profile specification has an empty word");
	for (const struct op_tag *tag = op_tags; tag->name; tag++) {
		if (len == strlen(tag->name) && !strncmp(word, tag->name, len))
			return set_tag(spec, tag, word + len + 1, err);
	}
	if (len && !is_file(word))
		return refuse_tag(word, len, err);
	if (op_has_suffix(word, OP_ARCHIVE_SUFFIX))
		return op_hint(err,
			       op_fail(err, EINVAL,
				       "\"%s\" alone would select a program of that name", word),
			       "To read that archive, write archive:%s", word);
	return add_path(spec, &spec->bare_words, word, err);
}

static int finish_sessions(struct op_spec *spec, struct op_error *err)
{
	op_strings *sessions = &spec->sessions;
	size_t kept = 0;

	if (!sessions->len)
		OP_TRY(add_text(spec, sessions, OP_CURRENT_SESSION, err));
	for (size_t i = 0; i < sessions->len; i++) {
		if (!contains(&spec->excluded_sessions, sessions->items[i]))
			sessions->items[kept++] = sessions->items[i];
	}
	sessions->len = kept;
	if (!kept)
		return refuse(
			err, "Name the sessions to read with session:; the default is \"current\".",
			"session-exclude: leaves no session to read");
	return 0;
}

/* ---- Sides ---- */

struct parts {
	op_strings common, sides[2];
	size_t side_count;
	bool open;
};

static void parts_deinit(struct parts *parts)
{
	op_array_deinit(&parts->common);
	op_array_deinit(&parts->sides[0]);
	op_array_deinit(&parts->sides[1]);
}

static int open_brace(struct parts *parts, struct op_error *err)
{
	if (parts->open)
		return refuse(err, braces_hint, "\"{\" inside braces: they do not nest");
	if (parts->side_count == OP_COUNT_OF(parts->sides))
		return refuse(err, braces_hint, "more than two profiles in braces");
	parts->side_count++;
	parts->open = true;
	return 0;
}

static int close_brace(struct parts *parts, struct op_error *err)
{
	if (!parts->open)
		return refuse(err, braces_hint, "\"}\" has no \"{\" before it");
	parts->open = false;
	return 0;
}

static bool has_joined_brace(const struct parts *parts, const char *word)
{
	bool closes = parts->open && op_has_suffix(word, "}") && !strchr(word, '{');

	return (*word == '{' || *word == '}' || closes) && !is_file(word);
}

static int assign_word(struct parts *parts, const char *word, struct op_error *err)
{
	op_strings *part = parts->open ? &parts->sides[parts->side_count - 1] : &parts->common;

	if (!strcmp(word, "{"))
		return open_brace(parts, err);
	if (!strcmp(word, "}"))
		return close_brace(parts, err);
	if (!strcmp(word, "{}")) {
		OP_TRY(open_brace(parts, err));
		return close_brace(parts, err);
	}
	if (has_joined_brace(parts, word))
		return refuse(err, braces_hint, "the brace in \"%s\" must be a word of its own",
			      word);
	/* Do not print a fleet's URL in this message: it may contain a password. */
	if (contains(part, word))
		return refuse(err, "Give it once.", "\"%s\" is in the profile specification twice",
			      op_skip_prefix(word, "fleet:") ? "fleet:" : word);
	return op_array_push(part, word) ? 0 : op_fail_memory(err);
}

static int split_sides(const char *const *words, size_t count, struct op_error *err,
		       struct parts *parts)
{
	for (size_t i = 0; i < count; i++)
		OP_TRY(assign_word(parts, words[i], err));
	if (parts->open)
		return refuse(err, braces_hint, "\"{\" is never closed");
	if (parts->side_count == 1)
		return refuse(err, braces_hint, "only one profile is in braces");
	if (parts->side_count && !parts->sides[0].len)
		return refuse(err, braces_hint,
			      "the first pair of braces is empty; only the second may be");
	return 0;
}

static int parse_side(const op_strings *common, const op_strings *own, int64_t now,
		      struct op_error *err, struct op_spec *spec)
{
	for (size_t i = 0; i < common->len; i++)
		OP_TRY(add_word(spec, common->items[i], err));
	for (size_t i = 0; i < own->len; i++)
		OP_TRY(add_word(spec, own->items[i], err));
	OP_TRY(finish_sessions(spec, err));
	return op_span_parse(spec->since.len ? spec->since.items[0] : NULL,
			     spec->until.len ? spec->until.items[0] : NULL, now, err, &spec->span);
}

int op_specs_parse(const char *const *words, size_t count, struct op_error *err,
		   struct op_specs *ret)
{
	OP_AUTO(parts_deinit) struct parts parts = { 0 };
	OP_AUTO(op_specs_deinit) struct op_specs specs = { 0 };
	int64_t now = op_now(CLOCK_REALTIME);

	OP_TRY(split_sides(words, count, err, &parts));
	specs.count = parts.side_count ? 2 : 1;
	for (size_t i = 0; i < specs.count; i++)
		OP_TRY(parse_side(&parts.common, &parts.sides[i], now, err, &specs.sides[i]));
	*ret = specs;
	specs = (struct op_specs){ 0 };
	return 0;
}

void op_specs_deinit(struct op_specs *specs)
{
	for (size_t i = 0; i < OP_COUNT_OF(specs->sides); i++) {
		struct op_spec *spec = &specs->sides[i];

		for (const struct op_tag *tag = op_tags; tag->name; tag++)
			op_array_deinit(op_tag_values(tag, spec));
		op_array_deinit(&spec->bare_words);
		op_arena_deinit(&spec->arena);
	}
	specs->count = 0;
}
