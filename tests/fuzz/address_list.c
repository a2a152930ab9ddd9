// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/address_list.h"

#include "libread/firmware/word_dump.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_pc_samples_deinit) struct op_pc_samples samples = { 0 };
	struct op_error err = { 0 };
	uint64_t total = 0;

	/* This tries the readers of word dumps, as the advice after a refusal does. */
	op_word_dump_likely_format(data, len, image_code());
	if (!accepted(op_address_list_read(data, len, "list", memmem(data, len, "lr", 2) != NULL,
					   image_code(), NULL, &err, &samples),
		      &err))
		return 0;
	for (size_t i = 0; i < samples.hits.len; i++)
		total += samples.hits.items[i].count;
	REQUIRE(total == samples.inside && total <= OP_LIMIT_PC_SAMPLES);
	return 0;
}
