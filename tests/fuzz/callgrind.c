// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/callgrind/callgrind.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_inputs_close) op_inputs inputs = { 0 };
	OP_AUTO_CLOSE int fd = file_holding(data, len);
	const struct op_open_options options = { 0 };
	struct op_candidate candidate = { .path = "callgrind.out",
					  .fd = fd,
					  .is_copy = true,
					  .size = len,
					  .head_len = OP_MIN(len, sizeof(candidate.head)),
					  .options = &options };
	struct op_error err = { 0 };

	if (len)
		memcpy(candidate.head, data, candidate.head_len);
	if (op_callgrind_kind.matches(&candidate) &&
	    accepted(op_callgrind_kind.open(&candidate, &err, &inputs), &err))
		consume(inputs.items[--inputs.len]);
	return 0;
}
