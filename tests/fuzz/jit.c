// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/jit/file.h"
#include "libutil/file.h"
#include "tests/fuzz/fuzz.h"

static void sample_each(struct op_jit_loads *loads, size_t file_len)
{
	for (size_t i = 0; i < loads->all.len; i++) {
		const struct op_jit_load *load = loads->all.items[i];

		REQUIRE(load->start < load->end);
		REQUIRE((uint64_t)load->name.offset + load->name.len <= file_len);
		op_jit_loads_number(loads, load->start, load->loaded_at);
	}
}

/* The file is read in two goes, as one is that its process is still writing. */
int read_jit_file(const uint8_t *data, size_t len, bool is_dump)
{
	OP_AUTO(op_jit_loads_deinit) struct op_jit_loads loads = { 0 };
	OP_AUTO_CLOSE int fd = file_holding(data, len / 2);
	struct op_jit_file file = { .fd = fd, .is_dump = is_dump };
	const struct op_jit_owner owner = { .tmp = -1, .since = 0, .until = INT64_MAX };

	if (op_jit_file_read(&file, &owner, &loads) != OP_JIT_UP_TO_DATE)
		return 0;
	sample_each(&loads, len);
	REQUIRE(op_write_all(fd, data + len / 2, len - len / 2) == 0);
	op_jit_file_read(&file, &owner, &loads);
	sample_each(&loads, len);
	op_jit_loads_prune(&loads, UINT64_MAX);
	sample_each(&loads, len);
	return 0;
}
