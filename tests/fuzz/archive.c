// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/archive/archive.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer file = { 0 };
	OP_AUTO(op_packed_files_deinit) struct op_packed_files packed = { 0 };
	struct op_error err = { 0 };
	struct op_input *input;

	op_buffer_add(&file, data, len);
	reseal(file.data, file.len);
	OP_AUTO_CLOSE int fd = file_holding(file.data, file.len);

	if (accepted(op_archive_open(fd, "fuzz.opar", true, &packed, &err, &input), &err))
		consume(input);
	return 0;
}
