// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/instruction.h"

/*
 * What follows each opcode, in rows of 16:
 *
 *   .  nothing                     m  a ModRM byte
 *   b  an 8-bit immediate          B  both
 *   z  a 16- or 32-bit immediate   Z  both
 *   v  an immediate of any size    w  a 16-bit immediate
 *   a  an address                  p  another opcode, since this byte is a prefix
 *   x  the walk stops: the instruction traps, is not valid, or is not found in functions
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzp.mmmmbzp."
				     "mmmmbzp.mmmmbzp."
				     "................"
				     "................"
				     "xxxmppppzZbB...."
				     "bbbbbbbbbbbbbbbb"
				     "BZBBmmmmmmmmmmmm"
				     "..........x....."
				     "aaaa....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.xxBZx.xxxbxx"
				     "mmmmxxx.mmmmmmmm"
				     "bbbbbbbbzzxb...."
				     "pxppx.mm......mm";

/* The same for the opcodes that follow 0x0f. */
static const char two_byte_forms[] = "mmmmx.xxxxxxxm.B"
				     "mmmmmmmmmmmmmmmm"
				     "xxxxxxxxmmmmmmmm"
				     "x.x.xxxxxxxxxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmmmmmmm"
				     "zzzzzzzzzzzzzzzz"
				     "mmmmmmmmmmmmmmmm"
				     "xx.mBmmmxxxmBmmm"
				     "mmmmmmmmmxBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmx";

enum opcode_map { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { NUMBER_OF_SP = 4, NUMBER_OF_FP = 5 };

/** An instruction, split into its parts. */
struct fields {
	int word_size;
	bool short_operand, short_address;
	uint8_t rex, map, opcode;
	uint8_t extension; /* ModRM's middle field, where it is part of the opcode */
	enum op_role reg; /* the same field, where it is a register */
	/* The other operand is the register `base`, or else the memory at `base + displacement`. */
	bool in_memory, at_fixed_address;
	enum op_role base;
	int64_t displacement, immediate;
};

static enum op_role role_of(unsigned int number, bool extended)
{
	if (extended)
		return OP_OTHER;
	return number == NUMBER_OF_SP ? OP_SP : number == NUMBER_OF_FP ? OP_FP : OP_OTHER;
}

static int64_t read_signed(struct op_cursor *code, int bytes)
{
	switch (bytes) {
	case 1:
		return (int8_t)op_cursor_u8(code);
	case 2:
		return (int16_t)op_cursor_u16(code);
	case 4:
		return (int32_t)op_cursor_u32(code);
	default:
		op_cursor_bytes(code, (uint64_t)bytes);
		return 0;
	}
}

static uint8_t read_prefixes(struct op_cursor *code, struct fields *fields)
{
	for (;;) {
		const uint8_t byte = op_cursor_u8(code);

		if (fields->word_size == 8 && byte >> 4 == 4) {
			fields->rex = byte;
		} else if (one_byte_forms[byte] == 'p') {
			fields->short_operand |= byte == 0x66;
			fields->short_address |= byte == 0x67;
			fields->rex = 0;
		} else {
			return byte;
		}
	}
}

/* Returns the opcode's form, as in the tables. */
static char read_opcode(struct op_cursor *code, struct fields *fields)
{
	enum { VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62 };
	const uint8_t first = read_prefixes(code, fields);

	fields->opcode = first;
	if (first == 0x0f) {
		fields->opcode = op_cursor_u8(code);
		fields->map = fields->opcode == 0x38 ? MAP_0F38 :
			      fields->opcode == 0x3a ? MAP_0F3A :
						       MAP_0F;
		if (fields->map != MAP_0F)
			fields->opcode = op_cursor_u8(code);
	} else if (first == VEX2 || first == VEX3 || first == EVEX) {
		const uint8_t second = op_cursor_u8(code);

		fields->map = first == VEX2 ? MAP_0F : second & (first == VEX3 ? 31 : 7);
		/* On i386 these bytes are older instructions, unless the next has both top bits. */
		if (!fields->map || (fields->word_size == 4 && second < 0xc0))
			return 'x';
		op_cursor_bytes(code, first == VEX2 ? 0 : first == VEX3 ? 1 : 2);
		fields->opcode = op_cursor_u8(code);
	}
	if (fields->map == MAP_ONE_BYTE)
		return one_byte_forms[fields->opcode];
	if (fields->map == MAP_0F)
		return two_byte_forms[fields->opcode];
	return fields->map == MAP_0F3A ? 'B' : 'm';
}

static void read_modrm(struct op_cursor *code, struct fields *fields)
{
	const uint8_t modrm = op_cursor_u8(code);
	const unsigned int mode = modrm >> 6;
	unsigned int base = modrm & 7;
	bool indexed = false;

	fields->extension = modrm >> 3 & 7;
	fields->reg = role_of(fields->extension, fields->rex & REX_R);
	fields->in_memory = mode != 3;
	fields->at_fixed_address = mode == 0 && base == NUMBER_OF_FP;
	if (fields->in_memory && base == NUMBER_OF_SP) {
		const uint8_t sib = op_cursor_u8(code);

		base = sib & 7;
		indexed = (sib >> 3 & 7) != NUMBER_OF_SP || fields->rex & REX_X;
	}
	const bool has_no_base = mode == 0 && base == NUMBER_OF_FP;

	fields->base = indexed || has_no_base ? OP_OTHER : role_of(base, fields->rex & REX_B);
	fields->displacement = read_signed(code, mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
	/* i386's 16-bit addressing has another encoding. */
	code->failed |= fields->in_memory && fields->short_address && fields->word_size == 4;
}

static int immediate_bytes(const struct fields *fields, char form)
{
	const int usual = fields->short_operand && !(fields->rex & REX_W) ? 2 : 4;

	/* Of the instructions with these two opcodes, only `test` has an immediate. */
	if (fields->map == MAP_ONE_BYTE && (fields->opcode | 1) == 0xf7 && fields->extension < 2)
		return fields->opcode & 1 ? usual : 1;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return fields->rex & REX_W ? 8 : usual;
	case 'a':
		return fields->word_size >> fields->short_address;
	default:
		return 0;
	}
}

static enum op_flow flow_of(const struct fields *fields)
{
	if (fields->map != MAP_ONE_BYTE)
		return fields->map == MAP_0F && fields->opcode >> 4 == 8 ? OP_FLOW_BRANCH :
									   OP_FLOW_NEXT;
	switch (fields->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return OP_FLOW_BRANCH;
	case 0xe9:
	case 0xeb:
		return OP_FLOW_JUMP;
	case 0xe8:
		/* A call to the next instruction is how i386 code reads its own address. */
		return fields->immediate ? OP_FLOW_CALL : OP_FLOW_NEXT;
	case 0xc2:
	case 0xc3:
		return OP_FLOW_RETURN;
	case 0x8f: /* anything but a pop is one of AMD's XOP instructions */
		return fields->extension ? OP_FLOW_STOP : OP_FLOW_NEXT;
	case 0xff:
		if (fields->extension == 2)
			return OP_FLOW_INDIRECT_CALL;
		if (fields->extension == 4)
			return fields->at_fixed_address ? OP_FLOW_TAIL_CALL : OP_FLOW_INDIRECT_JUMP;
		return fields->extension < 2 || fields->extension == 6 ? OP_FLOW_NEXT :
									 OP_FLOW_STOP;
	default:
		return OP_FLOW_NEXT;
	}
}

static void clobber(struct op_decoded *instruction, enum op_role reg)
{
	op_add_effect(instruction, OP_EFFECT_SET, reg, OP_OTHER, 0);
}

static void push(struct op_decoded *instruction, const struct fields *fields, enum op_role reg)
{
	op_add_effect(instruction, OP_EFFECT_SET, OP_SP, fields->short_operand ? OP_OTHER : OP_SP,
		      -fields->word_size);
	op_add_effect(instruction, OP_EFFECT_STORE, reg, OP_SP, 0);
}

static void pop(struct op_decoded *instruction, const struct fields *fields, enum op_role reg)
{
	op_add_effect(instruction, OP_EFFECT_SET, OP_SP, fields->short_operand ? OP_OTHER : OP_SP,
		      fields->word_size);
	op_add_effect(instruction, OP_EFFECT_LOAD, reg, OP_SP, -fields->word_size);
}

/* Adds the effects of pushes and pops. Returns false for any other instruction. */
static bool add_stack_effects(struct op_decoded *instruction, const struct fields *fields)
{
	const enum op_role in_opcode = role_of(fields->opcode & 7, fields->rex & REX_B);

	switch (fields->opcode) {
	case 0x50 ... 0x57:
		push(instruction, fields, in_opcode);
		return true;
	case 0x58 ... 0x5f:
		pop(instruction, fields, in_opcode);
		return true;
	case 0xff:
		if (fields->extension != 6)
			return false;
		push(instruction, fields, OP_OTHER);
		return true;
	case 0x68:
	case 0x6a:
	case 0x9c:
	case 0xe8:
		push(instruction, fields, OP_OTHER);
		return true;
	case 0x8f:
	case 0x9d:
		pop(instruction, fields, fields->in_memory ? OP_OTHER : fields->base);
		return true;
	case 0xc9: /* leave */
		op_add_effect(instruction, OP_EFFECT_SET, OP_SP, OP_FP, 0);
		pop(instruction, fields, OP_FP);
		return true;
	default:
		return false;
	}
}

/* The same for the moves and additions of whole words, whose results can be followed. */
static bool add_word_effects(struct op_decoded *instruction, const struct fields *fields)
{
	enum { ADD = 0, SUBTRACT = 5 };

	if (fields->word_size == 8 ? !(fields->rex & REX_W) : fields->short_operand)
		return false;
	switch (fields->opcode) {
	case 0x81:
	case 0x83:
		if (fields->in_memory ||
		    (fields->extension != ADD && fields->extension != SUBTRACT))
			return false;
		op_add_effect(instruction, OP_EFFECT_SET, fields->base, fields->base,
			      fields->extension == ADD ? fields->immediate : -fields->immediate);
		return true;
	case 0x89:
		if (fields->in_memory)
			op_add_effect(instruction, OP_EFFECT_STORE, fields->reg, fields->base,
				      fields->displacement);
		else
			op_add_effect(instruction, OP_EFFECT_SET, fields->base, fields->reg, 0);
		return true;
	case 0x8b:
	case 0x8d: /* lea */
		op_add_effect(instruction,
			      fields->opcode == 0x8b && fields->in_memory ? OP_EFFECT_LOAD :
									    OP_EFFECT_SET,
			      fields->reg, fields->base, fields->displacement);
		return true;
	default:
		return false;
	}
}

/*
 * Only the common instructions are listed. No code sets its stack pointer with another one, and a
 * function that uses the frame pointer for data has to load the caller's value before it returns.
 */
static void add_clobbers(struct op_decoded *instruction, const struct fields *fields)
{
	enum { COMPARE = 7 };
	const enum op_role operand = fields->in_memory ? OP_OTHER : fields->base;
	const uint8_t opcode = fields->opcode;

	switch (opcode) {
	case 0x00 ... 0x37: /* arithmetic on words has 1 or 3 in the low bits, by its direction */
		if ((opcode & 5) == 1)
			clobber(instruction, opcode & 2 ? fields->reg : operand);
		break;
	case 0x81:
	case 0x83:
		if (fields->extension != COMPARE)
			clobber(instruction, operand);
		break;
	case 0x87: /* xchg */
		clobber(instruction, operand);
		clobber(instruction, fields->reg);
		break;
	case 0x89:
	case 0xc1:
	case 0xc7:
		clobber(instruction, operand);
		break;
	case 0x63:
	case 0x8b:
	case 0x8d:
		clobber(instruction, fields->reg);
		break;
	case 0x40 ... 0x4f: /* i386's inc and dec */
	case 0x90 ... 0x97:
	case 0xb8 ... 0xbf:
		clobber(instruction, role_of(opcode & 7, fields->rex & REX_B));
		break;
	default:
		break;
	}
}

static void decode(struct op_cursor code, int word_size, struct op_decoded *ret)
{
	struct fields fields = { .word_size = word_size, .reg = OP_OTHER, .base = OP_OTHER };
	const char form = read_opcode(&code, &fields);

	if (form == 'm' || form == 'B' || form == 'Z')
		read_modrm(&code, &fields);
	fields.immediate = read_signed(&code, immediate_bytes(&fields, form));
	ret->length = code.pos;
	ret->target = (int64_t)code.pos + fields.immediate;
	ret->flow = form == 'x' || code.failed ? OP_FLOW_STOP : flow_of(&fields);
	ret->effect_count = 0;
	if (ret->flow == OP_FLOW_NEXT && fields.map == MAP_ONE_BYTE &&
	    !add_stack_effects(ret, &fields) && !add_word_effects(ret, &fields))
		add_clobbers(ret, &fields);
}

void op_decode_x86_64(struct op_cursor code, struct op_decoded *ret)
{
	decode(code, 8, ret);
}

void op_decode_i386(struct op_cursor code, struct op_decoded *ret)
{
	decode(code, 4, ret);
}
