// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/settings/types.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "libcollect/recorder/recorder.h"
#include "libformat/runtime_frames.h"
#include "libmachine/cgroup_scope.h"
#include "libmachine/event_probe.h"
#include "libutil/cleanup.h"
#include "libutil/escape.h"
#include "libutil/file.h"

static int refuse(const struct op_setting_input *input, struct op_error *err)
{
	return op_fail(err, EINVAL, "%s cannot be \"%s\"", input->name, input->text);
}

/* ---- Numbers and switches ---- */

static int parse_number(const struct op_setting_input *input, struct op_error *err, void *field)
{
	const struct op_setting *setting = input->setting;
	uint64_t number;

	if (!op_parse_u64(input->text, 0, &number) || number < setting->min ||
	    number > setting->max)
		return op_hint(err, refuse(input, err),
			       "Give a whole number from %" PRIu64 " to %" PRIu64 ".", setting->min,
			       setting->max);
	*(uint64_t *)field = number;
	return 0;
}

static void format_number(const void *field, struct op_buffer *out)
{
	op_buffer_printf(out, "%" PRIu64, *(const uint64_t *)field);
}

const struct op_setting_type op_number_setting = { .parse = parse_number, .format = format_number };

int op_parse_switch(const char *name, const char *text, struct op_error *err, bool *ret)
{
	static const char *const words[] = { "0", "1", "no", "yes", "false", "true", "off", "on" };

	for (size_t i = 0; i < OP_COUNT_OF(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*ret = i % 2;
			return 0;
		}
	}
	return op_hint(err, op_fail(err, EINVAL, "%s cannot be \"%s\"", name, text),
		       "Give 1 or 0.");
}

static int parse_switch(const struct op_setting_input *input, struct op_error *err, void *field)
{
	bool on = false;

	OP_TRY(op_parse_switch(input->name, input->text, err, &on));
	*(uint64_t *)field = on;
	return 0;
}

const struct op_setting_type op_switch_setting = { .parse = parse_switch, .format = format_number };

static int parse_choice(const struct op_setting_input *input, struct op_error *err, void *field)
{
	const char *const *choices = input->setting->choices;
	OP_AUTO(op_buffer_deinit) struct op_buffer list = { 0 };

	for (size_t i = 0; choices[i]; i++) {
		if (!strcasecmp(input->text, choices[i])) {
			*(struct op_choice *)field = (struct op_choice){ (int)i, choices[i] };
			return 0;
		}
		op_buffer_printf(&list, "%s%s", i ? ", " : "", choices[i]);
	}
	return op_hint(err, refuse(input, err), "Choose from: %s.", op_buffer_text(&list));
}

static void format_choice(const void *field, struct op_buffer *out)
{
	op_buffer_printf(out, "%s", ((const struct op_choice *)field)->word);
}

const struct op_setting_type op_choice_setting = { .parse = parse_choice, .format = format_choice };

/* ---- Paths ---- */

static int make_absolute(const struct op_setting_input *input, const char *path,
			 struct op_error *err, const char **ret)
{
	OP_AUTO_FREE char *working_dir = NULL;
	const char *base = "";
	char absolute[PATH_MAX];

	if (!*path)
		return op_hint(err, refuse(input, err), "Give a path.");
	/* A shell does not expand the tilde in --option=~/path, so expand it here. */
	if (op_skip_prefix(path, "~/")) {
		base = getenv("HOME");
		if (!base || *base != '/')
			return op_hint(err, refuse(input, err), "Set HOME, or give the full path.");
		path += 2;
	} else if (*path != '/') {
		if (input->flags & OP_SETTING_STORED)
			return op_hint(err, refuse(input, err), "Give the full path, from /.");
		base = working_dir = getcwd(NULL, 0);
		if (!base)
			return op_fail_errno(err, "cannot find the working directory for %s", path);
		path += op_skip_prefix(path, "./") ? 2 : 0;
	}
	const char *slash = *base && !op_has_suffix(base, "/") ? "/" : "";

	if ((size_t)snprintf(absolute, sizeof(absolute), "%s%s%s", base, slash, path) >= PATH_MAX)
		return op_hint(err, op_fail(err, ENAMETOOLONG, "%s is too long", input->name),
			       "A path can have %d bytes.", PATH_MAX - 1);
	*ret = op_arena_strdup(input->arena, absolute);
	return *ret ? 0 : op_fail_memory(err);
}

static int parse_directory(const struct op_setting_input *input, struct op_error *err, void *field)
{
	return make_absolute(input, input->text, err, field);
}

static int parse_file(const struct op_setting_input *input, struct op_error *err, void *field)
{
	if (strcasecmp(input->text, "none") != 0)
		return make_absolute(input, input->text, err, field);
	*(const char **)field = NULL;
	return 0;
}

static void format_path(const void *field, struct op_buffer *out)
{
	const char *path = *(const char *const *)field;

	op_buffer_printf(out, "%s", path ? path : "");
}

static int check_directory(const void *field, OP_UNUSED const struct op_notices *notices,
			   struct op_error *err)
{
	const char *path = *(const char *const *)field;
	OP_AUTO_CLOSE int fd = path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	if (!path || fd >= 0 || errno == ENOENT)
		return 0;
	return op_hint(err, op_fail_errno(err, "cannot use the directory %s", path),
		       "Name a directory, or a place where one can be made.");
}

static int check_file(const void *field, OP_UNUSED const struct op_notices *notices,
		      struct op_error *err)
{
	const char *path = *(const char *const *)field;
	OP_AUTO_CLOSE int fd = path ? op_open_regular(AT_FDCWD, path, 0) : -1;

	if (!path || fd >= 0)
		return 0;
	return op_hint(err, op_fail_errno(err, "cannot read %s", path),
		       "Check the path, or do without the file: it is optional.");
}

const struct op_setting_type op_directory_setting = { .parse = parse_directory,
						      .format = format_path,
						      .check = check_directory };
const struct op_setting_type op_file_setting = { .parse = parse_file,
						 .format = format_path,
						 .check = check_file };

/* ---- Lists ---- */

/** Split the text, and drop the spaces that people put after commas. */
static int split(const struct op_setting_input *input, struct op_error *err, op_strings *items)
{
	if (!op_split_list(input->text, input->arena, items))
		return op_fail_memory(err);
	for (size_t i = 0; i < items->len; i++)
		items->items[i] += strspn(items->items[i], " \t");
	return 0;
}

static void format_list(const void *field, struct op_buffer *out)
{
	const op_strings *list = field;

	for (size_t i = 0; i < list->len; i++) {
		op_buffer_printf(out, "%s", i ? "," : "");
		for (const char *at = list->items[i]; *at; at++)
			op_buffer_printf(out, "%s%c", *at == ',' ? "\\" : "", *at);
	}
}

static int parse_images(const struct op_setting_input *input, struct op_error *err, void *field)
{
	op_strings *images = field;

	images->len = 0;
	if (!strcasecmp(input->text, "all") || !strcasecmp(input->text, "none"))
		return 0;
	OP_TRY(split(input, err, images));
	for (size_t i = 0; i < images->len; i++)
		OP_TRY(make_absolute(input, images->items[i], err, &images->items[i]));
	return 0;
}

static int check_images(const void *field, const struct op_notices *notices,
			OP_UNUSED struct op_error *err)
{
	const op_strings *images = field;

	/* A missing image is only a warning: it may be installed later, or be in a container. */
	for (size_t i = 0; i < images->len; i++)
		if (access(images->items[i], F_OK) < 0)
			op_notify(notices, "Only a binary with that path will be recorded.",
				  "the image %s does not exist", images->items[i]);
	return 0;
}

const struct op_setting_type op_images_setting = { .parse = parse_images,
						   .format = format_list,
						   .check = check_images,
						   .release = op_array_deinit_at };

static int parse_cgroups(const struct op_setting_input *input, struct op_error *err, void *field)
{
	op_strings *cgroups = field;

	cgroups->len = 0;
	if (!strcasecmp(input->text, "all") || !strcasecmp(input->text, "none"))
		return 0;
	OP_TRY(split(input, err, cgroups));
	for (size_t i = 0; i < cgroups->len; i++) {
		if (!*cgroups->items[i])
			return op_hint(err, refuse(input, err),
				       "Give paths such as system.slice, or all.");
	}
	return 0;
}

static int check_cgroups(const void *field, OP_UNUSED const struct op_notices *notices,
			 struct op_error *err)
{
	OP_AUTO(op_cgroup_scope_deinit) struct op_cgroup_scope scope = { 0 };
	const op_strings *cgroups = field;

	return op_cgroup_scope_open(&scope, cgroups->items, cgroups->len, err);
}

const struct op_setting_type op_cgroups_setting = { .parse = parse_cgroups,
						    .format = format_list,
						    .check = check_cgroups,
						    .release = op_array_deinit_at };

static int parse_events(const struct op_setting_input *input, struct op_error *err, void *field)
{
	OP_AUTO(op_array_deinit_at) op_strings specs = { 0 };
	op_strings *events = field;
	struct op_event_spec event;

	if (!(input->flags & OP_SETTING_ADD))
		events->len = 0;
	if (!strcasecmp(input->text, "default")) {
		events->len = 0;
		return 0;
	}
	OP_TRY(split(input, err, &specs));
	op_drop_trailing_comma(&specs);
	for (size_t i = 0; i < specs.len; i++) {
		OP_TRY(op_event_parse(specs.items[i], err, &event));
		if (events->len == OP_MAX_EVENTS)
			return op_hint(err, op_fail(err, E2BIG, "too many events"),
				       "At most %d can be sampled at once.", OP_MAX_EVENTS);
		if (!op_array_push(events, specs.items[i]))
			return op_fail_memory(err);
	}
	return 0;
}

static int check_events(const void *field, OP_UNUSED const struct op_notices *notices,
			struct op_error *err)
{
	const op_strings *events = field;
	struct op_event_spec event;

	for (size_t i = 0; i < events->len; i++) {
		OP_TRY(op_event_parse(events->items[i], err, &event));
		if (!op_event_may_work(&event))
			OP_TRY(op_event_check(&event, err));
	}
	return 0;
}

static void describe_events(const char *label, const void *field, struct op_buffer *out)
{
	const op_strings *events = field;

	for (size_t i = 0; i < events->len; i++) {
		op_buffer_printf(out, "%s %zu: ", label, i);
		op_escape_text(out, events->items[i]);
		op_buffer_printf(out, "\n");
	}
}

const struct op_setting_type op_events_setting = { .parse = parse_events,
						   .format = format_list,
						   .check = check_events,
						   .describe = describe_events,
						   .release = op_array_deinit_at };

/* ---- Separation ---- */

const struct op_separation op_separations[] = {
	{ "library", "SEPARATE_LIB", OP_SEPARATE_LIB },
	{ "kernel", "SEPARATE_KERNEL", OP_SEPARATE_KERNEL },
	{ "thread", "SEPARATE_THREAD", OP_SEPARATE_THREAD },
	{ "cpu", "SEPARATE_CPU", OP_SEPARATE_CPU },
	{ "cgroup", "SEPARATE_CGROUP", OP_SEPARATE_CGROUP },
	{ 0 },
};

static void join_separations(uint64_t flags, const char *separator, struct op_buffer *out)
{
	const char *before = "";

	for (const struct op_separation *way = op_separations; way->word; way++) {
		if (flags & way->flag) {
			op_buffer_printf(out, "%s%s", before, way->word);
			before = separator;
		}
	}
	op_buffer_printf(out, "%s", flags ? "" : "none");
}

static uint64_t separations_named(const char *word)
{
	uint64_t flags = strcasecmp(word, "lib") ? 0 : OP_SEPARATE_LIB;

	/* As in OProfile, "all" leaves out cgroups, so it works on a machine that has none. */
	if (!strcasecmp(word, "all"))
		return OP_SEPARATE_LIB | OP_SEPARATE_KERNEL | OP_SEPARATE_THREAD | OP_SEPARATE_CPU;
	for (const struct op_separation *way = op_separations; way->word; way++)
		if (!strcasecmp(word, way->word))
			flags |= way->flag;
	return flags & OP_SEPARATE_KERNEL ? flags | OP_SEPARATE_LIB : flags;
}

static int parse_separation(const struct op_setting_input *input, struct op_error *err, void *field)
{
	OP_AUTO(op_array_deinit_at) op_strings words = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer choices = { 0 };
	uint64_t flags = 0;

	OP_TRY(split(input, err, &words));
	for (size_t i = 0; i < words.len; i++) {
		uint64_t named = separations_named(words.items[i]);

		if (!named && strcasecmp(words.items[i], "none") != 0) {
			join_separations(UINT64_MAX, ", ", &choices);
			return op_hint(err, refuse(input, err), "Choose from: none, %s, all.",
				       op_buffer_text(&choices));
		}
		flags = named ? flags | named : 0;
	}
	*(uint64_t *)field = flags;
	return 0;
}

static void format_separation(const void *field, struct op_buffer *out)
{
	join_separations(*(const uint64_t *)field, ",", out);
}

static void describe_separation(const char *label, const void *field, struct op_buffer *out)
{
	op_buffer_printf(out, "%s: ", label);
	join_separations(*(const uint64_t *)field, " ", out);
	op_buffer_printf(out, "\n");
}

const struct op_setting_type op_separation_setting = { .parse = parse_separation,
						       .format = format_separation,
						       .describe = describe_separation };

/* ---- Runtimes ---- */

enum { ALL_RUNTIMES = (1 << OP_RUNTIME_COUNT) - 1 };

static void join_runtimes(uint64_t flags, const char *separator, struct op_buffer *out)
{
	for (size_t id = 0, count = 0; id < OP_RUNTIME_COUNT; id++) {
		if (flags & 1U << id)
			op_buffer_printf(out, "%s%s", count++ ? separator : "",
					 op_runtime_words[id].name);
	}
}

static uint64_t runtimes_named(const char *word)
{
	for (size_t id = 0; id < OP_RUNTIME_COUNT; id++) {
		if (!strcasecmp(word, op_runtime_words[id].name))
			return 1U << id;
	}
	return strcasecmp(word, "all") ? 0 : ALL_RUNTIMES;
}

static int parse_runtimes(const struct op_setting_input *input, struct op_error *err, void *field)
{
	OP_AUTO(op_array_deinit_at) op_strings words = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer choices = { 0 };
	uint64_t flags = strcasecmp(input->text, "auto") ? 0 : OP_RUNTIMES_AUTO;
	bool is_valid = flags || !strcasecmp(input->text, "none");

	if (!is_valid)
		OP_TRY(split(input, err, &words));
	for (size_t i = 0; i < words.len && (is_valid = runtimes_named(words.items[i])); i++)
		flags |= runtimes_named(words.items[i]);
	if (!is_valid) {
		join_runtimes(ALL_RUNTIMES, ", ", &choices);
		return op_hint(err, refuse(input, err), "Give auto, all, none, or a list of: %s.",
			       op_buffer_text(&choices));
	}
	*(uint64_t *)field = flags;
	return 0;
}

static void format_runtimes(const void *field, struct op_buffer *out)
{
	const uint64_t flags = *(const uint64_t *)field;

	if (flags == OP_RUNTIMES_AUTO)
		op_buffer_printf(out, "auto");
	else if (!flags || flags == ALL_RUNTIMES)
		op_buffer_printf(out, "%s", flags ? "all" : "none");
	else
		join_runtimes(flags, ",", out);
}

const struct op_setting_type op_runtimes_setting = { .parse = parse_runtimes,
						     .format = format_runtimes };

/* ---- Other types ---- */

static int parse_range(const struct op_setting_input *input, struct op_error *err, void *field)
{
	OP_AUTO(op_array_deinit_at) op_strings ends = { 0 };
	struct op_address_range range = { 0 };

	OP_TRY(split(input, err, &ends));
	if (strcasecmp(input->text, "none") != 0 &&
	    (ends.len != 2 || !op_parse_u64(ends.items[0], 16, &range.start) ||
	     !op_parse_u64(ends.items[1], 16, &range.end) || range.start >= range.end))
		return op_hint(err, refuse(input, err),
			       "Give START,END in hex, with START below END; or none.");
	*(struct op_address_range *)field = range;
	return 0;
}

static void format_range(const void *field, struct op_buffer *out)
{
	const struct op_address_range *range = field;

	if (range->end)
		op_buffer_printf(out, "%" PRIx64 ",%" PRIx64, range->start, range->end);
}

const struct op_setting_type op_range_setting = { .parse = parse_range, .format = format_range };

/** Accept an unsupported setting only if it is off. OProfile writes its key in any case. */
static int parse_unsupported(const struct op_setting_input *input, struct op_error *err,
			     OP_UNUSED void *field)
{
	if ((input->flags & OP_SETTING_STORED) &&
	    (!strcasecmp(input->text, "none") || !strcmp(input->text, "0")))
		return 0;
	return op_hint(err,
		       op_fail(err, ENOTSUP, "%s is not supported: there is no %s", input->name,
			       input->setting->help),
		       "Leave it out; the system that this runs on is profiled without it.");
}

static void format_nothing(OP_UNUSED const void *field, OP_UNUSED struct op_buffer *out)
{
}

const struct op_setting_type op_unsupported_setting = { .parse = parse_unsupported,
							.format = format_nothing };
