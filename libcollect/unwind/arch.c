// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/user_state.h"

#include <elf.h>
#include <linux/perf_event.h>
#include <string.h>

const struct op_abi op_abi_x86_64 = { EM_X86_64, 8, 16, 7, 6, OP_NO_REGISTER, UINT64_MAX };
const struct op_abi op_abi_i386 = { EM_386, 4, 8, 4, 5, OP_NO_REGISTER, UINT32_MAX };
const struct op_abi op_abi_arm64 = { EM_AARCH64, 8, 32, 31, 29, 30, (UINT64_C(1) << 48) - 1 };

#if defined(__x86_64__) || defined(__i386__)

/* perf_event has ax, bx, cx, dx, si, di, bp, sp and ip; and from its bit 16 on, r8 to r15. */
enum { PC_PLACE = 8 };
static const uint8_t wide_places[] = { 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16 };
static const uint8_t narrow_places[] = { 0, 2, 3, 1, 7, 6, 4, 5 };

uint64_t op_perf_register_mask(void)
{
	return sizeof(void *) == 8 ? 0xff01ff : 0x1ff;
}

static const struct op_abi *abi_of(bool wide)
{
	return !wide ? &op_abi_i386 : sizeof(void *) == 8 ? &op_abi_x86_64 : NULL;
}

static size_t place_of(bool wide, size_t number)
{
	return wide ? wide_places[number] : narrow_places[number];
}

#else

/* On arm64, perf_event has DWARF's order, and then the pc. */
enum { PC_PLACE = 32 };

uint64_t op_perf_register_mask(void)
{
#ifdef __aarch64__
	return (UINT64_C(1) << (PC_PLACE + 1)) - 1;
#else
	return 0;
#endif
}

static const struct op_abi *abi_of(bool wide)
{
	return wide ? &op_abi_arm64 : NULL;
}

static size_t place_of(OP_UNUSED bool wide, size_t number)
{
	return number;
}

#endif

uint64_t op_perf_stack_pointer_mask(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return UINT64_C(1) << 7;
#elif defined(__aarch64__)
	return UINT64_C(1) << 31;
#elif defined(__arm__)
	return UINT64_C(1) << 13;
#elif defined(__s390x__)
	return UINT64_C(1) << 15;
#else
	return 0;
#endif
}

static uint64_t value_at(const void *values, size_t place, bool wide)
{
	uint64_t value;

	memcpy(&value, (const uint8_t *)values + place * sizeof(value), sizeof(value));
	return wide ? value : (uint32_t)value;
}

void op_user_state_from_perf(struct op_user_state *state, uint64_t perf_abi, const void *values)
{
	const bool wide = perf_abi == PERF_SAMPLE_REGS_ABI_64;

	state->abi = abi_of(wide);
	state->registers.pc = value_at(values, PC_PLACE, wide);
	if (!state->abi)
		return;
	for (size_t number = 0; number < state->abi->register_count; number++)
		state->registers.values[number] = value_at(values, place_of(wide, number), wide);
	state->stack_address = state->registers.values[state->abi->stack_pointer];
}

bool op_user_state_read(const struct op_user_state *state, uint64_t address, uint64_t *ret)
{
	const uint64_t offset = address - state->stack_address;
	uint32_t narrow;

	if (offset >= state->stack_len || state->stack_len - offset < state->abi->word_size)
		return false;
	if (state->abi->word_size == sizeof(*ret)) {
		memcpy(ret, state->stack + offset, sizeof(*ret));
	} else {
		memcpy(&narrow, state->stack + offset, sizeof(narrow));
		*ret = narrow;
	}
	return true;
}
