// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/oprofile/convert.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "libread/oprofile/file.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

static int read_abi(const char *path, struct op_error *err, struct op_legacy_layout *ret)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	int result = op_read_file(AT_FDCWD, path, OP_LEGACY_ABI_LIMIT, err, &text);

	if (result == 0)
		result = op_legacy_abi_parse(text.data, text.len, path, err, ret);
	if (result < 0)
		return op_hint(
			err, result,
			"--abi takes the file SESSION_DIR/abi of the machine that was profiled.");
	return 0;
}

static int write_output(const char *path, const struct op_buffer *content, struct op_error *err)
{
	OP_AUTO_FREE char *copy = strdup(path);
	struct stat status;

	if (!copy || content->failed)
		return op_fail_memory(err);
	/*
	 * The output is renamed into place, which would destroy a device node or a symbolic link of
	 * that name.
	 */
	if (op_has_suffix(path, "/") || (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)))
		return op_fail(err, EINVAL, "cannot write %s: it is not a regular file", path);
	const char *parent = dirname(copy);

	OP_TRY(op_make_directories(parent, 0777, err));
	OP_AUTO_CLOSE int dir = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir < 0)
		return op_fail_errno(err, "cannot open %s", parent);
	return op_replace_file(dir, op_base_name(path), content->data, content->len, 0666, err);
}

int op_legacy_convert(const struct op_legacy_conversion *conversion, struct op_error *err,
		      struct op_legacy_converted *ret)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer in = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer out = { 0 };
	struct op_legacy_layout abi;
	struct op_legacy_file file;

	OP_TRY(read_abi(conversion->abi, err, &abi));
	OP_TRY(op_read_file(AT_FDCWD, conversion->input, OP_LEGACY_FILE_LIMIT, err, &in));
	OP_TRY(op_legacy_file_parse(in.data, in.len, conversion->input, &abi, err, &file));
	if (!conversion->force && op_legacy_file_is_local(&file))
		return op_hint(err,
			       op_fail(err, EALREADY, "%s is already in this machine's ABI",
				       conversion->input),
			       "Use it as it is, or give --force to write it anyway.");
	op_legacy_file_localize(&file, &out);
	OP_TRY(write_output(conversion->output, &out, err));
	*ret = (struct op_legacy_converted){ file.version, abi.size, abi.big_endian, 0 };
	for (uint32_t i = 0; i < file.node_count; i++)
		ret->samples += op_legacy_file_node(&file, i).count;
	return 0;
}
