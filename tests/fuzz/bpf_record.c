// SPDX-License-Identifier: GPL-2.0-or-later
/* Root's daemon reads what the BPF program copied from any user's interpreter. */
#include "libcollect/perf/decode.h"
#include "libcollect/runtimes/python/lines.h"
#include "tests/fuzz/fuzz.h"

static void read_frames(const struct op_bpf_record *record)
{
	struct op_bpf_reader reader = op_bpf_reader_over(record);
	char string[OP_COPIED_STRING_SIZE];
	struct op_copied_frame frame;

	while (op_bpf_next_frame(&reader, &frame)) {
		for (int role = 0; role < OP_TEXT_ROLES; role++) {
			const struct op_copied_text *text = &frame.texts[role];

			REQUIRE(!*op_copied_string(text, string) == (!text->len && !text->is_cut));
		}
		op_python_line(OP_PYTHON_LNOTAB, &frame);
		op_python_line(OP_PYTHON_LINE_RANGES, &frame);
		op_python_line(OP_PYTHON_LOCATIONS, &frame);
	}
}

/* The input is the body of a record in a ring. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	struct perf_event_header header = { .type = PERF_RECORD_SAMPLE };

	if (len > UINT16_MAX - sizeof(header))
		return 0;
	header.size = (uint16_t)(sizeof(header) + len);
	OP_AUTO_FREE struct perf_event_header *in_ring = malloc(header.size);
	OP_AUTO_FREE struct op_bpf_record *record =
		malloc(sizeof(*record) + OP_BPF_MAX_FRAME_BYTES);

	REQUIRE(in_ring && record);
	*in_ring = header;
	memcpy(in_ring + 1, data, len);
	if (!op_perf_decode_bpf(in_ring, record))
		return 0;
	/* In a copy of the exact size, the sanitizer sees a read beyond the frames. */
	OP_AUTO_FREE struct op_bpf_record *exact = malloc(sizeof(*record) + record->len);

	REQUIRE(exact);
	read_frames(memcpy(exact, record, sizeof(*record) + record->len));
	return 0;
}
