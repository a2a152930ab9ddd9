// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

#include "libformat/spec/extract.h"
#include "libprofile/load.h"
#include "libprofile/model/profile.h"
#include "libutil/file.h"

bool accepted(int result, const struct op_error *err)
{
	REQUIRE(result >= 0 || *err->message);
	return result >= 0;
}

int file_holding(const void *data, size_t len)
{
	int fd = memfd_create("fuzz", MFD_CLOEXEC);

	REQUIRE(fd >= 0 && op_write_all(fd, data, len) == 0);
	return fd;
}

static void report_on(struct op_input *input, enum op_detail detail)
{
	OP_AUTO(op_specs_deinit) struct op_specs specs = { 0 };
	OP_AUTO(op_profile_destroy_at) struct op_profile *profile = NULL;
	const struct op_profile_options options = { .spec = &specs.sides[0],
						    .detail = detail,
						    .joins_counts = true };
	struct op_error err = { 0 };

	REQUIRE(op_specs_parse(NULL, 0, &err, &specs) == 0);
	accepted(op_profile_load(&input, 1, &options, &err, &profile), &err);
}

void consume(struct op_input *input)
{
	struct op_input *twice[] = { input, input };
	struct op_extraction extraction = { .inputs = twice, .input_count = OP_COUNT_OF(twice) };
	struct op_error err = { 0 };

	accepted(op_extract(&extraction, &(struct op_sink){ 0 }, &err), &err);
	report_on(input, OP_DETAIL_STACKS);
	op_input_close(input);
}

struct op_binary *image(void)
{
	static struct op_binary *binary;
	const char *path = getenv("OPSAMPLE_FUZZ_IMAGE");

	REQUIRE(binary || (path && op_binary_open(path, NULL, &binary) == 0));
	return binary;
}

const struct op_code_map *image_code(void)
{
	static struct op_code_map code;

	REQUIRE(code.ranges.len || op_code_map_init(&code, image(), NULL) == 0);
	return &code;
}
