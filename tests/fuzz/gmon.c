// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/gmon.h"

#include "libread/firmware/gmon_file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_pc_samples_deinit) struct op_pc_samples samples = { 0 };
	OP_AUTO(op_gmon_file_deinit) struct op_gmon_file file = { 0 };
	struct op_image other = *op_binary_image(image());
	struct op_error err = { 0 };

	accepted(op_gmon_read(data, len, "gmon.out", image(), image_code(), NULL, &err, &samples),
		 &err);
	other.word_size = 8;
	other.big_endian = true;
	accepted(op_gmon_file_decode(data, len, "gmon.out", &other, &err, &file), &err);
	return 0;
}
