// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parses OProfile's `abi` file, whose lines of a name and a number describe the C structures of the
 * machine that wrote it. file.h declares op_legacy_abi_parse().
 */
#include "libread/oprofile/file.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/text.h"

enum { MAX_VALUE = 4096 };

/* Every ABI that OProfile ran on agrees on these. */
static const struct {
	const char *name;
	uint32_t value;
} constants[] = {
	{ "sizeof_odb_descr_t", 32 },	  { "sizeof_odb_node_t", 16 },
	{ "sizeof_odb_key_t", 8 },	  { "offsetof_node_key", 0 },
	{ "offsetof_node_value", 8 },	  { "offsetof_node_next", 12 },
	{ "offsetof_header_version", 4 }, { "offsetof_header_is_kernel", 24 },
};

struct abi {
	const char *name;
	struct op_dict values; /* of uint32_t */
	struct op_error *err;
};

static void abi_deinit(struct abi *abi)
{
	op_dict_deinit(&abi->values);
}

static int read_lines(struct abi *abi, char *text)
{
	char *line;

	text += op_skip_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
	for (size_t number = 1; (line = op_next_line(&text)); number++) {
		line = op_trim(line);
		size_t len = strcspn(line, " \t");
		uint64_t value;

		if (!len)
			continue;
		if (!op_parse_u64(op_trim(line + len), 10, &value) || value > MAX_VALUE)
			return op_fail(abi->err, EBADMSG,
				       "%s:%zu: expected a name and a size or offset", abi->name,
				       number);
		uint32_t *slot = op_dict_add(&abi->values, line, len, NULL);

		if (!slot)
			return op_fail_memory(abi->err);
		*slot = (uint32_t)value;
	}
	return 0;
}

static const uint32_t *find(const struct abi *abi, const char *name)
{
	return op_dict_find(&abi->values, name, strlen(name));
}

static int get(const struct abi *abi, const char *name, uint32_t *ret)
{
	const uint32_t *value = find(abi, name);

	if (!value)
		return op_fail(abi->err, EBADMSG, "%s does not give %s", abi->name, name);
	*ret = *value;
	return 0;
}

static int get_offset(const struct abi *abi, const char *name, uint32_t width, uint32_t header_size,
		      uint32_t *ret)
{
	OP_TRY(get(abi, name, ret));
	if (*ret + width > header_size)
		return op_fail(abi->err, EBADMSG, "%s: %s is outside the header", abi->name, name);
	return 0;
}

static int check_constants(const struct abi *abi)
{
	for (size_t i = 0; i < OP_COUNT_OF(constants); i++) {
		uint32_t value;

		OP_TRY(get(abi, constants[i].name, &value));
		if (value != constants[i].value)
			return op_fail(abi->err, EBADMSG, "%s: %s is %u, and can only be %u",
				       abi->name, constants[i].name, value, constants[i].value);
	}
	return 0;
}

static int get_layout(const struct abi *abi, struct op_legacy_layout *at)
{
	const char *time_type = find(abi, "sizeof_time_t") ? "sizeof_time_t" : "sizeof_u64";
	uint32_t little_endian;

	OP_TRY(get(abi, "little_endian", &little_endian));
	at->big_endian = !little_endian;
	OP_TRY(get(abi, "sizeof_struct_opd_header", &at->size));
	OP_TRY(get(abi, time_type, &at->mtime_size));
	if (at->mtime_size != 4 && at->mtime_size != 8)
		return op_fail(abi->err, EBADMSG, "%s: %s is not 4 or 8", abi->name, time_type);
	OP_TRY(get_offset(abi, "offsetof_header_cpu_speed", 8, at->size, &at->cpu_speed));
	OP_TRY(get_offset(abi, "offsetof_header_mtime", at->mtime_size, at->size, &at->mtime));
	OP_TRY(get_offset(abi, "offsetof_header_cg_to_is_kernel", 4, at->size,
			  &at->callee_is_kernel));
	OP_TRY(get_offset(abi, "offsetof_header_anon_start", 8, at->size, &at->anon_start));
	return get_offset(abi, "offsetof_header_cg_to_anon_start", 8, at->size,
			  &at->callee_anon_start);
}

int op_legacy_abi_parse(const void *data, size_t len, const char *name, struct op_error *err,
			struct op_legacy_layout *ret)
{
	OP_AUTO(abi_deinit) struct abi abi = { name, { .value_size = sizeof(uint32_t) }, err };
	char *text = op_arena_copy(&abi.values.arena, len ? data : "", len);
	struct op_legacy_layout layout;

	if (!text)
		return op_fail_memory(err);
	OP_TRY(read_lines(&abi, text));
	OP_TRY(check_constants(&abi));
	OP_TRY(get_layout(&abi, &layout));
	*ret = layout;
	return 0;
}
