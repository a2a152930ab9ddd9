// SPDX-License-Identifier: GPL-2.0-or-later
/* What the libFuzzer targets share. docs/testing.md shows how to run them. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "libformat/input.h"
#include "libimage/binary.h"
#include "libimage/code_map.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

#define REQUIRE(condition) \
	do { \
		if (!(condition)) { \
			fprintf(stderr, "%s:%d: broken: %s\n", __FILE__, __LINE__, #condition); \
			abort(); \
		} \
	} while (0)

/** Did a parser succeed? A refusal without a message is a finding. @err starts zeroed. */
bool accepted(int result, const struct op_error *err);

/** A file in memory with this content. The caller closes it. */
int file_holding(const void *data, size_t len);

/** Read @input as oparchive and opreport do, and close it. */
void consume(struct op_input *input);

/** $OPSAMPLE_FUZZ_IMAGE, a small program for addresses to fall in. Both are kept until the exit. */
struct op_binary *image(void);
const struct op_code_map *image_code(void);

/** The body of the targets for jitdumps and perf maps. */
int read_jit_file(const uint8_t *data, size_t len, bool is_dump);

/** The length of the file of ours that starts @data: up to the next file header. */
size_t first_file_length(const uint8_t *data, size_t len);

/**
 * Make the lengths and checksums in one file of ours right, so that a mutation reaches the
 * decoders. A chunk is taken to end at the next sync marker. One whose last header byte is 0xff is
 * left alone, so that damage is tried too.
 */
void reseal(uint8_t *file, size_t len);
