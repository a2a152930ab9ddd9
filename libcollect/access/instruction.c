// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/access/instruction.h"

#include <Zydis/Zydis.h>

enum { STACK_POINTER = 7 };

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static int8_t number_of(ZydisRegister name)
{
	/* Zydis's order is rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, and r8 to r15. */
	static const int8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	const ZydisRegister whole =
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP)
		return OP_X86_NEXT_PC;
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return OP_X86_NO_REGISTER;
	return numbers[whole - ZYDIS_REGISTER_RAX];
}

static int8_t register_in(const struct decoded *decoded, size_t index)
{
	if (index >= decoded->instruction.operand_count ||
	    decoded->operands[index].type != ZYDIS_OPERAND_TYPE_REGISTER)
		return OP_X86_NO_REGISTER;
	return number_of(decoded->operands[index].reg.value);
}

static uint16_t bit_of(int8_t number)
{
	return number >= 0 ? (uint16_t)(1u << number) : 0;
}

static uint16_t written_registers(const struct decoded *decoded)
{
	uint16_t written = 0;

	for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
		if (decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			written |= bit_of(register_in(decoded, i));
	}
	return written;
}

/* ---- Memory ---- */

/* These name an address, but neither wait for its data nor change it. */
static bool only_names_memory(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
	case ZYDIS_CATEGORY_CLDEMOTE:
	case ZYDIS_CATEGORY_CLFLUSHOPT:
	case ZYDIS_CATEGORY_CLWB:
		return true;
	default:
		return instruction->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
	}
}

/* A string instruction, a gather or a scatter can be interrupted between two of its elements. */
static bool is_interruptible(const struct decoded *decoded)
{
	for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    decoded->operands[i].mem.type == ZYDIS_MEMOP_TYPE_VSIB)
			return true;
	}
	return decoded->instruction.attributes &
	       (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

/* Might the instruction touch memory outside its operand? */
static bool strays_from_operand(const struct decoded *decoded)
{
	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		/* A bit's number in a register reaches beyond the operand. */
		return register_in(decoded, 1) != OP_X86_NO_REGISTER;
	case ZYDIS_MNEMONIC_ENTER:
	case ZYDIS_MNEMONIC_XLAT:
		return true;
	default:
		return decoded->instruction.meta.category == ZYDIS_CATEGORY_STRINGOP ||
		       decoded->instruction.meta.category == ZYDIS_CATEGORY_AMX_TILE ||
		       is_interruptible(decoded);
	}
}

/* Does a mask, which samples do not have, choose the bytes of the operand that are touched? */
static bool is_masked(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_MASKMOVQ:
	case ZYDIS_MNEMONIC_MASKMOVDQU:
	case ZYDIS_MNEMONIC_VMASKMOVDQU:
	case ZYDIS_MNEMONIC_VMASKMOVPD:
	case ZYDIS_MNEMONIC_VMASKMOVPS:
	case ZYDIS_MNEMONIC_VPMASKMOVD:
	case ZYDIS_MNEMONIC_VPMASKMOVQ:
		return true;
	default:
		return instruction->avx.mask.reg != ZYDIS_REGISTER_NONE &&
		       instruction->avx.mask.reg != ZYDIS_REGISTER_K0;
	}
}

static enum op_access direction_of(const ZydisDecodedOperand *operand)
{
	if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return OP_ACCESS_READ;
	return operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? OP_ACCESS_READ_WRITE :
								   OP_ACCESS_WRITE;
}

/* These instructions change the register of their address, but leave rsp just beside it. */
static bool find_stack_rule(const struct decoded *decoded, const ZydisDecodedOperand *memory,
			    struct op_access_rule *ret)
{
	const ZydisInstructionCategory category = decoded->instruction.meta.category;
	const bool pops =
		decoded->instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE ||
		(category == ZYDIS_CATEGORY_POP && (!decoded->instruction.operand_count_visible ||
						    register_in(decoded, 0) != STACK_POINTER));

	if (!pops && category != ZYDIS_CATEGORY_PUSH)
		return false;
	*ret = (struct op_access_rule){ .access = direction_of(memory),
					.base = STACK_POINTER,
					.index = OP_X86_NO_REGISTER,
					.displacement = pops ? -(memory->size / 8) : 0 };
	return true;
}

static struct op_access_rule find_rule(const struct decoded *decoded, uint16_t written)
{
	const ZydisDecodedOperand *memory = NULL;
	struct op_access_rule rule;

	for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM &&
		     operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB))
			continue;
		if (memory)
			return (struct op_access_rule){ .access = OP_ACCESS_MANY_ADDRESSES };
		memory = operand;
	}
	if (!memory || only_names_memory(&decoded->instruction))
		return (struct op_access_rule){ .access = OP_ACCESS_NO_MEMORY };
	if (strays_from_operand(decoded))
		return (struct op_access_rule){ .access = OP_ACCESS_MANY_ADDRESSES };
	/* A sample has the segment registers, but not the addresses that they stand for. */
	if (memory->mem.segment == ZYDIS_REGISTER_FS || memory->mem.segment == ZYDIS_REGISTER_GS)
		return (struct op_access_rule){ .access = OP_ACCESS_THREAD_LOCAL };
	if (find_stack_rule(decoded, memory, &rule))
		return rule;
	rule = (struct op_access_rule){ .access = direction_of(memory),
					.base = number_of(memory->mem.base),
					.index = number_of(memory->mem.index),
					.scale = memory->mem.scale,
					.is_32_bit = decoded->instruction.address_width == 32,
					.displacement = memory->mem.disp.value };
	if (is_masked(&decoded->instruction))
		rule.leeway = (uint8_t)(memory->size / 8 - 1);
	if (written & (bit_of(rule.base) | bit_of(rule.index)))
		return (struct op_access_rule){ .access = OP_ACCESS_OVERWRITTEN };
	return rule;
}

static uint64_t value_of(int8_t number, const struct op_registers *registers)
{
	if (number == OP_X86_NEXT_PC)
		return registers->pc;
	return number == OP_X86_NO_REGISTER ? 0 : registers->values[number];
}

uint64_t op_access_address(const struct op_access_rule *rule, const struct op_registers *after)
{
	const uint64_t address = value_of(rule->base, after) +
				 value_of(rule->index, after) * rule->scale +
				 (uint64_t)rule->displacement;

	return rule->is_32_bit ? (uint32_t)address : address;
}

/* ---- Control ---- */

static void describe_result(const struct decoded *decoded, uint64_t next_pc,
			    struct op_x86_instruction *ret)
{
	const ZydisDecodedOperand *source = &decoded->operands[1];

	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		ret->result = OP_X86_SUM;
		break;
	case ZYDIS_MNEMONIC_LEA:
		ret->result = source->mem.base == ZYDIS_REGISTER_RIP ? OP_X86_ADDRESS : OP_X86_SUM;
		ret->constant = next_pc + (uint64_t)source->mem.disp.value;
		break;
	case ZYDIS_MNEMONIC_MOV:
		ret->source = register_in(decoded, 1);
		if (ret->source >= 0)
			ret->result = OP_X86_COPY;
		if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
			ret->result = OP_X86_IMMEDIATE;
			ret->constant = source->imm.value.u;
		}
		break;
	default:
		break;
	}
}

bool op_x86_decode(struct op_cursor code, uint64_t address, struct op_x86_instruction *ret)
{
	struct decoded decoded;
	const ZydisDecodedInstruction *instruction = &decoded.instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.len,
						 &decoded.instruction, decoded.operands)))
		return false;
	const ZydisInstructionCategory category = instruction->meta.category;
	const uint64_t next_pc = address + instruction->length;

	*ret = (struct op_x86_instruction){
		.len = instruction->length,
		.falls_through = category != ZYDIS_CATEGORY_CALL &&
				 category != ZYDIS_CATEGORY_RET &&
				 category != ZYDIS_CATEGORY_UNCOND_BR,
		.is_branch_target = instruction->mnemonic == ZYDIS_MNEMONIC_ENDBR64,
		.is_interruptible = is_interruptible(&decoded),
		.has_target = instruction->raw.imm[0].is_relative,
		.target = next_pc + instruction->raw.imm[0].value.u,
		.jump_register = OP_X86_NO_REGISTER,
		.written = written_registers(&decoded),
	};
	if (category == ZYDIS_CATEGORY_UNCOND_BR)
		ret->jump_register = register_in(&decoded, 0);
	describe_result(&decoded, next_pc, ret);
	ret->rule = find_rule(&decoded, ret->written);
	return true;
}
