// SPDX-License-Identifier: GPL-2.0-or-later
/* The type of settings that are a number of bytes, such as 64M. It is declared in types.h. */
#include <inttypes.h>
#include <stdio.h>

#include "libcontrol/settings/types.h"
#include "libutil/text.h"

static struct op_short_text size_text(uint64_t size)
{
	static const char units[] = "KMG";
	struct op_short_text result;
	int power = 0;

	for (; units[power] && size && size % 1024 == 0; power++)
		size /= 1024;
	snprintf(result.text, sizeof(result.text), "%" PRIu64 "%.*s", size, power > 0,
		 &units[OP_MAX(power - 1, 0)]);
	return result;
}

static int parse_size(const struct op_setting_input *input, struct op_error *err, void *field)
{
	const struct op_setting *setting = input->setting;
	/* A size whose default depends on other settings is 0 until it is given. */
	const bool may_be_unset = !strcmp(setting->initial, "default");
	uint64_t size;

	if (may_be_unset && !strcmp(input->text, setting->initial))
		size = 0;
	else if (!op_parse_size(input->text, &size) || size < setting->min || size > setting->max)
		return op_hint(
			err, op_fail(err, EINVAL, "%s cannot be \"%s\"", input->name, input->text),
			"Give a number with K, M or G after it, from %s to %s%s.",
			size_text(setting->min).text, size_text(setting->max).text,
			may_be_unset ? ", or default" : "");
	*(uint64_t *)field = size;
	return 0;
}

static void format_size(const void *field, struct op_buffer *out)
{
	const uint64_t *size = field;

	if (*size)
		op_buffer_printf(out, "%s", size_text(*size).text);
}

const struct op_setting_type op_size_setting = { .parse = parse_size, .format = format_size };
