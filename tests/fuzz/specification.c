// SPDX-License-Identifier: GPL-2.0-or-later
/* Each line of the input is a word of the command line. */
#include "libformat/spec/spec.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO_FREE char *text = strndup((const char *)data, len);
	OP_AUTO(op_array_deinit_at) op_strings words = { 0 };
	OP_AUTO(op_specs_deinit) struct op_specs specs = { 0 };
	struct op_error err = { 0 };

	REQUIRE(text);
	for (char *rest = text, *word; (word = op_next_line(&rest));)
		REQUIRE(op_array_push(&words, word));
	if (!accepted(op_specs_parse(words.items, words.len, &err, &specs), &err))
		return 0;
	for (size_t i = 0; i < specs.count; i++) {
		REQUIRE(specs.sides[i].sessions.len);
		op_spec_takes_image(&specs.sides[i], "/usr/bin/xz", "/usr/lib/liblzma.so.5");
	}
	return 0;
}
