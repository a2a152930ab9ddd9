// SPDX-License-Identifier: GPL-2.0-or-later
/* Whatever is accepted must mean the same once opcontrol has stored it again. */
#include "libcontrol/settings/file.h"
#include "tests/fuzz/fuzz.h"

static bool describe(const void *data, size_t len, struct op_buffer *meaning,
		     struct op_buffer *stored)
{
	OP_AUTO(op_settings_deinit) struct op_settings settings = { 0 };
	struct op_error err = { 0 };

	REQUIRE(op_settings_init(&settings, &err) == 0);
	if (!accepted(op_daemonrc_parse(data, len, "daemonrc", 0, &err, &settings), &err))
		return false;
	op_settings_describe(&settings, meaning);
	REQUIRE(!stored || op_daemonrc_format(&settings, NULL, data, len, &err, stored) == 0);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer before = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer after = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer stored = { 0 };

	if (!describe(data, len, &before, &stored))
		return 0;
	REQUIRE(describe(stored.data, stored.len, &after, NULL));
	REQUIRE(!strcmp(op_buffer_text(&before), op_buffer_text(&after)));
	return 0;
}
