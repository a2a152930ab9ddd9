// SPDX-License-Identifier: GPL-2.0-or-later
/* Root's daemon follows the pointers in any user's JVM, which may change them at any moment. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/collect/made_up_jvm.h"

/*
 * An input is a byte of switches, and then changes of 4 bytes each: a kind, a 16-bit offset and a
 * value. They are made to a sound JVM, so that even a short input reaches every reader.
 */
enum { CHANGE_MEMORY, CHANGE_SAMPLE, CHANGE_STRUCTS, WALK, KINDS };

static void check_place(const struct op_jvm_place *place)
{
	REQUIRE(strlen(place->name) > 0 && strlen(place->name) < 2048);
	REQUIRE(strlen(place->file) < 2048);
}

static void walk(struct made_up_jvm *made_up, uint8_t age)
{
	const uint32_t allowed = made_up->jvm.reader.reads_left + 300;

	made_up->read_count = 0;
	walk_made_up_sample(made_up, made_up->clock - OP_MIN(age, made_up->clock));
	REQUIRE(made_up->read_count <= allowed);
	for (size_t i = 0; i < made_up->trace.count; i++) {
		const struct op_jvm_frame *frame = &made_up->trace.frames[i];

		REQUIRE(!frame->label || frame->label[0] == '[');
		for (size_t j = 0; j < frame->place_count; j++)
			check_place(&frame->places[j]);
	}
}

static void apply(struct made_up_jvm *made_up, struct op_cursor *input)
{
	const uint8_t kind = op_cursor_u8(input) % KINDS;
	const size_t offset = op_cursor_u16(input);
	const uint8_t value = op_cursor_u8(input);

	if (kind == CHANGE_MEMORY)
		made_up->memory[JVM_START + offset % (JVM_END - JVM_START)] = value;
	else if (kind == CHANGE_SAMPLE)
		((uint8_t *)&made_up->sample)[offset % sizeof(made_up->sample)] = value;
	else if (kind == CHANGE_STRUCTS)
		((uint8_t *)&made_up->jvm.structs)[offset % sizeof(made_up->jvm.structs)] = value;
	else
		walk(made_up, value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	struct op_cursor input = op_cursor_over(data, OP_MIN(len, (size_t)1024));
	const uint8_t switches = op_cursor_u8(&input);
	const struct op_jvm_version version = { .lowest_unsigned5_byte = switches & 1,
						.has_compact_nmethods = switches & 2 };
	struct made_up_jvm *made_up = make_up_jvm();
	struct op_error err = { 0 };

	made_up->jvm.version = &version;
	made_up->jvm.keeps_frame_pointers = switches & 4;
	made_up->jvm.describes_every_pc = switches & 8;
	made_up->jvm.structs.perf.prologue = QUEUE;
	if (switches & 16)
		op_jvm_reuse_init(&made_up->jvm.reuse, &version,
				  (const uint64_t[OP_JVM_SYMBOL_COUNT]){ 0 });
	while (op_cursor_left(&input))
		apply(made_up, &input);
	walk(made_up, 0);
	/* The made-up tables are never whole, so what follows them is read with the old structs. */
	made_up->jvm.structs.heap.heaps += QUEUE;
	made_up->jvm.structs.flag.table += QUEUE;
	made_up->jvm.structs.flag.count += MAJOR_VERSION;
	made_up->jvm.reader.failed = false;
	op_jvm_flag_is_set(&made_up->jvm.reader, &made_up->jvm.structs, "copy");
	accepted(op_jvm_open(&made_up->jvm, &err), &err);
	walk(made_up, 0);
	err = (struct op_error){ 0 };
	accepted(op_jvm_read_tables(&made_up->jvm, &err), &err);
	free_made_up_jvm(made_up);
	return 0;
}
