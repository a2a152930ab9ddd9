// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/oprofile/name.h"

#include <inttypes.h>

#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/error.h"
#include "libutil/text.h"

/* End @text at its last @separator, and return what followed; NULL if there is none. */
static char *cut_last(char *text, char separator)
{
	char *at = strrchr(text, separator);

	if (at)
		*at++ = '\0';
	return at;
}

/*
 * End @text at the first @marker, and return the rest from the marker's last character, which is
 * the "{" that starts the next name. Returns NULL if there is no marker.
 */
static char *cut_at_marker(char *text, const char *marker)
{
	char *at = strstr(text, marker);

	if (!at)
		return NULL;
	*at = '\0';
	return at + strlen(marker) - 1;
}

static bool cut_number(char *text, int base, uint64_t *ret)
{
	const char *digits = cut_last(text, '.');

	return digits && op_parse_u64(digits, base, ret);
}

static bool cut_number_or_all(char *text, uint64_t *ret)
{
	const char *digits = cut_last(text, '.');

	*ret = OP_LEGACY_ALL;
	return digits && (!strcmp(digits, "all") || op_parse_u64(digits, 10, ret));
}

/* Counts and masks have 32 bits in the header, so a count times a period cannot overflow. */
static bool parse_leaf(char *leaf, struct op_legacy_name *name)
{
	name->event = leaf;
	return cut_number_or_all(leaf, &name->cpu) && cut_number_or_all(leaf, &name->tid) &&
	       cut_number_or_all(leaf, &name->tgid) && cut_number(leaf, 10, &name->unit_mask) &&
	       cut_number(leaf, 10, &name->count) && name->count <= UINT32_MAX && leaf[0] &&
	       leaf[0] != '.';
}

static bool parse_file(const char *text, struct op_legacy_place *place)
{
	const char *word = op_skip_prefix(text, "{kern}");

	place->kind = word ? OP_LEGACY_KERNEL_WORD : OP_LEGACY_PATH;
	place->name = word ?: op_skip_prefix(text, "{root}");
	return place->name && place->name[0] == '/' && place->name[1];
}

/* The label of {anon:LABEL}, or of 0.9.2's {anon}; NULL if @text is neither. */
static const char *cut_label(char *text)
{
	if (!strcmp(text, "{anon}"))
		return "anon";
	if (!op_has_suffix(text, "}"))
		return NULL;
	text[strlen(text) - 1] = '\0';
	return op_skip_prefix(text, "{anon:");
}

static int parse_place(char *text, struct op_arena *arena, struct op_legacy_place *place)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };

	if (parse_file(text, place))
		return 0;
	char *range = cut_last(text, '/');
	const char *label = cut_label(text);

	if (!range || !label || !cut_number(range, 0, &place->end) ||
	    !cut_number(range, 0, &place->start) || !op_parse_u64(range, 10, &place->tgid) ||
	    place->start > place->end)
		return -EINVAL;
	op_buffer_printf(&name, "%s (tgid:%" PRIu64 " range:0x%" PRIx64 "-0x%" PRIx64 ")", label,
			 place->tgid, place->start, place->end);
	place->kind = OP_LEGACY_REGION;
	place->name = name.failed ? NULL : op_arena_copy(arena, name.data, name.len);
	return place->name ? 0 : -ENOMEM;
}

/* Split a copy of APP/{dep}/IMAGES/LEAF, and parse the application. */
static int split(const char *path, struct op_arena *arena, struct op_legacy_name *name,
		 char **images, char **leaf)
{
	char *app = op_arena_strdup(arena, path);

	if (!app)
		return -ENOMEM;
	*name = (struct op_legacy_name){ 0 };
	*leaf = cut_last(app, '/');
	*images = cut_at_marker(app, "/{dep}/{");
	return *leaf && *images && parse_file(app, &name->app) ? 0 : -EINVAL;
}

int op_legacy_name_parse(const char *path, struct op_arena *arena, struct op_legacy_name *ret)
{
	char *images, *leaf;

	OP_TRY(split(path, arena, ret, &images, &leaf));
	char *callee = cut_at_marker(images, "/{cg}/{");

	if (!parse_leaf(leaf, ret))
		return -EINVAL;
	OP_TRY(parse_place(images, arena, &ret->image));
	return callee ? parse_place(callee, arena, &ret->callee) : 0;
}

int op_legacy_jit_name_parse(const char *path, struct op_arena *arena, struct op_legacy_name *ret)
{
	char *images, *leaf;

	OP_TRY(split(path, arena, ret, &images, &leaf));
	const char *suffix = cut_last(leaf, '.');

	return suffix && !strcmp(suffix, "jo") && cut_label(images) &&
			       op_parse_u64(leaf, 10, &ret->tgid) ?
		       0 :
		       -EINVAL;
}
