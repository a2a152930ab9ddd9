// SPDX-License-Identifier: GPL-2.0-or-later
/* Any user's node chooses the frames, names and code that root's daemon joins to a stack. */
#include "libcollect/runtimes/node/node.h"
#include "libcollect/maps/processes.h"
#include "libcollect/runtimes/bpf/layout.h"
#include "libcollect/runtimes/mixed_stack.h"
#include "tests/fuzz/fuzz.h"

enum { CODE = 0x10000, CODE_END = 0x20000, STACK = 0x7000, STACK_WORDS = 16, MAX_DEPTH = 32 };

/* The stack is a chain of frame records, each of which returns to generated code. */
static struct op_user_state state_over(uint64_t words[STACK_WORDS])
{
	struct op_user_state state = { .arch = &op_arch_x86_64,
				       .registers.pc = CODE,
				       .stack = (const uint8_t *)words,
				       .stack_address = STACK,
				       .stack_len = STACK_WORDS * sizeof(*words) };

	for (uint64_t i = 0; i < STACK_WORDS; i++)
		words[i] = i % 2 ? CODE + 0x80 * (i + 1) : STACK + 8 * (i + 2);
	state.registers.values[state.arch->stack_pointer] = STACK;
	state.registers.values[state.arch->frame_pointer] = STACK + 16;
	return state;
}

static void join(struct op_runtime_process *process, const struct op_bpf_record *record,
		 bool has_stacks)
{
	OP_AUTO(op_frame_names_deinit) struct op_frame_names names = { 0 };
	OP_AUTO_FREE struct op_mixed_stack *mixed = malloc(sizeof(*mixed));
	uint64_t words[STACK_WORDS], frames[MAX_DEPTH], needed_up_to;
	const struct op_user_state state = state_over(words);
	struct op_sample sample = { .frames = has_stacks ? frames : NULL,
				    .user = &state,
				    .copied = record };

	REQUIRE(mixed);
	op_mixed_stack_begin(mixed, process, &names, &sample);
	sample.stack_cut = !op_unwind(&process->process->space, &state, &mixed->guide, frames,
				      MAX_DEPTH, &sample.depth, &needed_up_to);
	op_mixed_stack_end_walk(mixed, &sample, needed_up_to);
	op_node_runtime.finish(process, &mixed->stack);
	REQUIRE(has_stacks || mixed->added_count <= 1);
}

/* The first byte says whether stacks are wanted, and the rest are a record's frames. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	if (!len || len > OP_BPF_MAX_FRAME_BYTES)
		return 0;
	OP_AUTO_FREE struct op_bpf_record *record = malloc(sizeof(*record) + len - 1);
	struct op_runtime_context context = { &op_node_runtime, .stack_depth = MAX_DEPTH };
	struct op_bpf_walk build = { .walker = OP_WALKER_NODE };
	struct op_process host = { 0 };
	struct op_runtime_process process = { &context, &build, .process = &host };
	const struct op_mapping code = { .start = CODE, .end = CODE_END, .anonymous = true };
	struct op_error err;

	REQUIRE(record && op_address_space_map(&host.space, &code));
	REQUIRE(op_node_runtime.start(&context, &err) == 0);
	*record = (struct op_bpf_record){ .len = (uint16_t)(len - 1), .walker = OP_WALKER_NODE };
	memcpy(record + 1, data + 1, len - 1);
	join(&process, record, data[0] & 1);
	op_node_runtime.stop(&context);
	op_address_space_deinit(&host.space);
	return 0;
}
