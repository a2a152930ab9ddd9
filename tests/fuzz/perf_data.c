// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/perf_data.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	const struct op_perf_data_content content = { .bytes = data, .fd = -1, .size = len };
	const struct op_perf_data_options options = { .name = "perf.data" };
	struct op_error err = { 0 };
	struct op_input *input;

	if (accepted(op_perf_data_open(&content, &options, &err, &input), &err))
		consume(input);
	return 0;
}
