// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/basic_blocks.h"

#include <elf.h>
#include <regex.h>

#include "libdebuginfo/disassemble.h"

/*
 * libopcodes tells an instruction's kind on only some architectures, and misses returns on most of
 * those. So the kinds are told by the text, with the first of these expressions that matches.
 */
struct notation {
	const char *patterns[OP_INSTRUCTION_PLAIN];
	uint16_t machines[2];
	bool has_delay_slots; /* the instruction after a branch runs before the branch is taken */
};

#define END "([ \t]|$)"
#define DATA "^\\.(byte|short|word)\t"
#define X86_PREFIXES "^((notrack|bnd|repz?|data16|addr32|cs|ds|rex\\.W) +)*"
#define ARM_CONDITION "(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?(\\.[nw])?"
#define S390_CONDITION "(n?(o|h|l|e|p|m|z|lh|he|le))?"

static const struct notation notations[] = {
	{ .machines = { EM_X86_64, EM_386 },
	  .patterns = { X86_PREFIXES "call", X86_PREFIXES "(ret|ud[12]|hlt)",
			X86_PREFIXES "(j|loop)", X86_PREFIXES "(nop|int3|xchg +%ax,%ax)|" DATA } },
	{ .machines = { EM_AARCH64 },
	  .patterns = { "^bl(r[a-z]*)?" END, "^(ret|udf|brk)",
			"^(b|bc?\\.[a-z]+|br[a-z]*|[ct]bn?z)" END, "^nop|" DATA } },
	{ .machines = { EM_ARM },
	  .patterns = { "^blx?" ARM_CONDITION END, "^bx[a-z]*\tlr|^(pop|ldm).*pc}|^udf",
			"^(bx?|cbn?z|tb[bh])" ARM_CONDITION END "|^(ldr|mov|add)[a-z.]*\tpc,",
			"^nop|" DATA } },
	{ .machines = { EM_RISCV },
	  .patterns = { "^jalr?" END, "^(ret|unimp|ebreak)", "^(jr?|b(eq|ne|lt|le|gt|ge)[uz]?)" END,
			"^nop|" DATA } },
	{ .machines = { EM_MIPS },
	  .patterns = { "^(jal|bal|b(ge|lt)zal)", "^jr\tra",
			"^(j|jr|b|b(eq|ne|lt|le|gt|ge)z?l?|bc1[tf]l?)" END, "^nop|" DATA },
	  .has_delay_slots = true },
	{ .machines = { EM_S390 },
	  .patterns = { "^(brasl?|basr?)" END, "^b" S390_CONDITION "r\t%r14",
			"^(jg?" S390_CONDITION "|b" S390_CONDITION "r?|brctg?|brx[a-z]+"
			"|cl?g?[ri][jb]" S390_CONDITION ")" END,
			"^nop|" DATA } },
};

struct op_block_reader {
	const struct op_code_view *view;
	const struct notation *notation;
	struct op_disassembler *disassembler;
	regex_t patterns[OP_INSTRUCTION_PLAIN];
	size_t compiled; /* how many of `patterns` there are to free */
};

static const struct notation *notation_of(uint16_t machine)
{
	for (size_t i = 0; machine != EM_NONE && i < OP_COUNT_OF(notations); i++) {
		if (notations[i].machines[0] == machine || notations[i].machines[1] == machine)
			return &notations[i];
	}
	return NULL;
}

int op_block_reader_open(struct op_code_view *view, struct op_error *err,
			 struct op_block_reader **ret)
{
	static const struct op_disassembly_options options = { .demangle = OP_DEMANGLE_NONE };
	OP_AUTO(op_block_reader_close_at) struct op_block_reader *self = calloc(1, sizeof(*self));
	const struct op_image *image = op_binary_image(view->binary);

	if (!self)
		return op_fail_memory(err);
	self->view = view;
	self->notation = notation_of(image->machine);
	if (!self->notation)
		return op_fail(err, ENOTSUP,
			       "cannot find basic blocks in %s, which is for ELF machine %u",
			       image->name, image->machine);
	for (; self->compiled < OP_COUNT_OF(self->patterns); self->compiled++) {
		if (regcomp(&self->patterns[self->compiled],
			    self->notation->patterns[self->compiled], REG_EXTENDED | REG_NOSUB))
			return op_fail_memory(err);
	}
	OP_TRY(op_disassembler_open(view, &options, err, &self->disassembler));
	*ret = OP_TAKE(self);
	return 0;
}

void op_block_reader_close(struct op_block_reader *reader)
{
	if (!reader)
		return;
	while (reader->compiled)
		regfree(&reader->patterns[--reader->compiled]);
	op_disassembler_close(reader->disassembler);
	free(reader);
}

static enum op_instruction_kind kind_of(const struct op_block_reader *reader, const char *text)
{
	enum op_instruction_kind kind = 0;

	while (kind < OP_INSTRUCTION_PLAIN && regexec(&reader->patterns[kind], text, 0, NULL, 0))
		kind++;
	return kind;
}

static void mark_blocks(const struct notation *notation, op_block_instructions *code)
{
	for (size_t i = 0; i < code->len; i++) {
		const struct op_block_instruction *branch = &code->items[i];

		if (branch->kind != OP_INSTRUCTION_BRANCH && branch->kind != OP_INSTRUCTION_RETURN)
			continue;
		const size_t next = i + 1 + notation->has_delay_slots;
		const size_t target =
			OP_SEARCH(at, code->len, code->items[at].address < branch->target);

		if (next < code->len)
			code->items[next].starts_block = true;
		if (target < code->len && code->items[target].address == branch->target)
			code->items[target].starts_block = true;
	}
}

int op_block_reader_read(struct op_block_reader *reader, const struct op_code_mark *function,
			 struct op_error *err, op_block_instructions *code)
{
	struct op_code_section section;
	struct op_instruction decoded;

	code->len = 0;
	if (!op_code_view_section(reader->view, function->address, &section))
		return 0;
	const uint64_t end =
		function->address + OP_MIN(function->size, section.end - function->address);

	for (uint64_t address = function->address; address < end; address += decoded.size) {
		OP_TRY(op_disassemble(reader->disassembler, &section, address, err, &decoded));
		struct op_block_instruction instruction = { .address = address,
							    .size = (uint32_t)decoded.size,
							    .kind = kind_of(reader, decoded.text),
							    .starts_block = !code->len };

		if (instruction.kind == OP_INSTRUCTION_CALL ||
		    instruction.kind == OP_INSTRUCTION_BRANCH)
			instruction.target = decoded.operand_address;
		if (!op_array_push(code, instruction))
			return op_fail_memory(err);
	}
	mark_blocks(reader->notation, code);
	return 0;
}
