// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/arch.h"

#include <linux/perf_event.h>
#include <string.h>

static const struct op_arch *const architectures[] = {
	&op_arch_x86_64, &op_arch_i386, &op_arch_arm64, &op_arch_arm, &op_arch_riscv64,
};

const struct op_arch *op_arch_of_elf_machine(uint16_t elf_machine)
{
	for (size_t i = 0; i < OP_COUNT_OF(architectures); i++) {
		if (architectures[i]->elf_machine == elf_machine)
			return architectures[i];
	}
	return NULL;
}

const struct op_arch *op_host_arch(void)
{
#if defined(__x86_64__) && defined(__LP64__)
	return &op_arch_x86_64;
#elif defined(__x86_64__) || defined(__i386__)
	return &op_arch_i386;
#elif defined(__aarch64__)
	return &op_arch_arm64;
#elif defined(__ARMEL__)
	return &op_arch_arm;
#elif defined(__riscv) && defined(__LP64__)
	return &op_arch_riscv64;
#else
	return NULL;
#endif
}

uint64_t op_perf_register_mask(void)
{
	const struct op_arch *host = op_host_arch();

	return host ? host->perf_register_mask : 0;
}

/* Data addresses need the stack pointer on machines that have no unwinder, too. */
uint64_t op_perf_stack_pointer_mask(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return UINT64_C(1) << 7;
#elif defined(__aarch64__)
	return UINT64_C(1) << 31;
#elif defined(__arm__)
	return UINT64_C(1) << 13;
#elif defined(__riscv)
	return UINT64_C(1) << 2;
#elif defined(__s390x__)
	return UINT64_C(1) << 15;
#else
	return 0;
#endif
}

static uint64_t perf_value(const void *values, size_t index, size_t word_size)
{
	uint64_t value;

	memcpy(&value, (const uint8_t *)values + index * sizeof(value), sizeof(value));
	return word_size == sizeof(value) ? value : (uint32_t)value;
}

void op_user_state_from_perf(struct op_user_state *state, const struct op_arch *host,
			     uint64_t perf_abi, const void *values)
{
	const size_t word_size = perf_abi == PERF_SAMPLE_REGS_ABI_64 ? 8 : 4;
	const struct op_arch *arch = word_size == host->word_size ? host : host->compat;

	state->arch = arch;
	state->registers.pc = perf_value(values, host->perf_pc_index, word_size);
	if (!arch) {
		/* A 64-bit kernel gives a 32-bit ARM recorder x15 for a 64-bit task's pc. */
		if (state->chain_len)
			state->registers.pc = perf_value(state->chain, 0, word_size);
		return;
	}
	state->address_mask = arch->address_mask;
	for (size_t i = 0; i < arch->register_count; i++)
		state->registers.values[i] = perf_value(values, arch->perf_index[i], word_size);
	state->stack_address = state->registers.values[arch->stack_pointer];
}

/*
 * An arm64 kernel may be built for addresses of 36 to 52 bits, and a signature takes all the bits
 * above. The instruction xpaclri strips one, and does nothing on a processor that makes none.
 */
void op_user_state_fit_to_machine(OP_UNUSED struct op_user_state *state)
{
#ifdef __aarch64__
	/* Bit 55 is set only in the kernel's addresses. */
	register uint64_t link __asm__("x30") = (UINT64_C(1) << 55) - 1;

	__asm__("hint #7" : "+r"(link));
	const uint64_t mask = link;

	if (state->arch == &op_arch_arm64)
		state->address_mask = mask;
#endif
}

bool op_user_state_read(const struct op_user_state *state, uint64_t address, uint64_t *ret)
{
	const uint64_t offset = address - state->stack_address;
	uint32_t narrow;

	if (offset >= state->stack_len || state->stack_len - offset < state->arch->word_size)
		return false;
	if (state->arch->word_size == sizeof(*ret)) {
		memcpy(ret, state->stack + offset, sizeof(*ret));
	} else {
		memcpy(&narrow, state->stack + offset, sizeof(narrow));
		*ret = narrow;
	}
	return true;
}
