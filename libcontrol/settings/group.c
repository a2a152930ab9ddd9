// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The --group setting, declared in types.h. The group's name is stored, not its id, so it is looked
 * up again at each start.
 */
#include <grp.h>

#include "libcontrol/settings/types.h"
#include "libutil/cleanup.h"

enum { LARGEST_GROUP_ENTRY = 1 << 24 };

int op_find_group(const char *name, struct op_error *err, gid_t *ret)
{
	int cause = ERANGE;
	uint64_t number;

	for (size_t size = 4096; cause == ERANGE && size <= LARGEST_GROUP_ENTRY; size *= 4) {
		OP_AUTO_FREE char *strings = malloc(size);
		struct group group;
		struct group *found = NULL;

		if (!strings)
			return op_fail_memory(err);
		cause = getgrnam_r(name, &group, strings, size, &found);
		if (found) {
			*ret = found->gr_gid;
			return 0;
		}
	}
	if (!op_parse_u64(name, 10, &number) || number >= (gid_t)-1)
		return op_hint(err, op_fail(err, EINVAL, "there is no group \"%s\"", name),
			       "Give --group a group's name or number, or default.");
	*ret = (gid_t)number;
	return 0;
}

static int parse_group(const struct op_setting_input *input, struct op_error *err, void *field)
{
	const char *name = op_arena_strdup(input->arena, input->text);

	if (!name)
		return op_fail_memory(err);
	if (!*name)
		return op_hint(err, op_fail(err, EINVAL, "%s cannot be empty", input->name),
			       "Give a group's name or number, or default.");
	*(const char **)field = strcmp(name, input->setting->initial) != 0 ? name : NULL;
	return 0;
}

static void format_group(const void *field, struct op_buffer *out)
{
	const char *const *name = field;

	if (*name)
		op_buffer_printf(out, "%s", *name);
}

static int check_group(const void *field, OP_UNUSED const struct op_notices *notices,
		       struct op_error *err)
{
	const char *const *name = field;
	gid_t group;

	return *name ? op_find_group(*name, err, &group) : 0;
}

const struct op_setting_type op_group_setting = { .parse = parse_group,
						  .format = format_group,
						  .check = check_group };
