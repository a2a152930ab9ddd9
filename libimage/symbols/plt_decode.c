// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/plt_decode.h"

#include <elf.h>

#include "libutil/macros.h"

/* Consume @bytes if they come next. */
static bool take(struct op_cursor *code, const char *bytes)
{
	size_t len = strlen(bytes);

	return op_cursor_left(code) >= len && memcmp(code->data + code->pos, bytes, len) == 0 &&
	       op_cursor_bytes(code, len);
}

/* Consume the next instruction if it is @pattern in the bits of @mask. */
static bool take_word(struct op_cursor *code, uint32_t mask, uint32_t pattern, uint32_t *word)
{
	struct op_cursor ahead = *code;

	*word = op_cursor_u32(&ahead);
	if (ahead.failed || (*word & mask) != pattern)
		return false;
	*code = ahead;
	return true;
}

static bool take_exact(struct op_cursor *code, uint32_t instruction)
{
	uint32_t word;

	return take_word(code, UINT32_MAX, instruction, &word);
}

/* A stub that only jumps is padded to 8 bytes; all others take 16. */
static bool finish_x86(struct op_cursor *code, struct op_stub *stub)
{
	bool padded = take(code, "\x66\x90") || take(code, "\x90");

	stub->size = padded && code->pos == 8 ? 8 : 16;
	return !code->failed;
}

/*
 * With indirect branch tracking (IBT), a stub has two halves. The half that calls the loader does
 * not name a GOT slot, only the number or offset of its relocation.
 */
static bool decode_lazy_half(struct op_cursor code, uint64_t scale, struct op_stub *stub)
{
	stub->slot = scale * op_cursor_u32(&code);
	stub->size = 16;
	take(&code, "\xf2"); /* bnd */
	stub->lazy = take(&code, "\xe9"); /* jmp */
	return stub->lazy;
}

static bool decode_x86_64(struct op_cursor code, OP_UNUSED uint64_t got, struct op_stub *stub)
{
	if (take(&code, "\xf3\x0f\x1e\xfa") && take(&code, "\x68")) /* endbr64; push $index */
		return decode_lazy_half(code, sizeof(Elf64_Rela), stub);
	if (take(&code, "\x41\xbb")) /* mov $index, %r11d */
		op_cursor_u32(&code);
	take(&code, "\xf2"); /* bnd */
	if (!take(&code, "\xff\x25")) /* jmp *offset(%rip) */
		return false;
	int32_t offset = (int32_t)op_cursor_u32(&code);

	stub->slot = stub->start + code.pos + (uint64_t)offset;
	return finish_x86(&code, stub);
}

static bool decode_i386(struct op_cursor code, uint64_t got, struct op_stub *stub)
{
	if (take(&code, "\xf3\x0f\x1e\xfb") && take(&code, "\x68")) /* endbr32; push $offset */
		return decode_lazy_half(code, 1, stub);
	bool relative = take(&code, "\xff\xa3"); /* jmp *offset(%ebx) */

	if (!relative && !take(&code, "\xff\x25")) /* jmp *address */
		return false;
	stub->slot = (uint32_t)((relative ? got : 0) + op_cursor_u32(&code));
	return finish_x86(&code, stub);
}

static bool decode_arm64(struct op_cursor code, OP_UNUSED uint64_t got, struct op_stub *stub)
{
	uint32_t adrp, load, add;

	take_exact(&code, 0xd503245f); /* bti c */
	uint64_t page = (stub->start + code.pos) & ~UINT64_C(0xfff);

	if (!take_word(&code, 0x9f00001f, 0x90000010, &adrp) || /* adrp x16, page */
	    !take_word(&code, 0xffc003ff, 0xf9400211, &load) || /* ldr x17, [x16, #offset] */
	    !take_word(&code, 0xffc003ff, 0x91000210, &add)) /* add x16, x16, #offset */
		return false;
	take_exact(&code, 0xd503219f); /* autia1716 */
	if (!take_exact(&code, 0xd61f0220)) /* br x17 */
		return false;
	while (take_exact(&code, 0xd503201f)) /* nop */
		;
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	stub->slot = page + (((pages ^ 0x100000) - 0x100000) << 12) + (add >> 10 & 0xfff);
	stub->size = code.pos;
	return true;
}

static uint32_t arm_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, rotation = instruction >> 7 & 30;

	return value >> rotation | value << (-rotation & 31);
}

static bool decode_arm(struct op_cursor code, OP_UNUSED uint64_t got, struct op_stub *stub)
{
	uint32_t word;

	take_word(&code, 0xffff, 0x4778, &word); /* bx pc, for Thumb callers */
	uint32_t slot = (uint32_t)(stub->start + code.pos + 8);

	if (take_word(&code, 0xfffff000, 0xe28fc000, &word)) { /* add ip, pc, #part */
		do
			slot += arm_immediate(word);
		while (take_word(&code, 0xfffff000, 0xe28cc000, &word)); /* add ip, ip, #part */
		if (!take_word(&code, 0xfffff000, 0xe5bcf000, &word)) /* ldr pc, [ip, #part]! */
			return false;
		slot += word & 0xfff;
		take_exact(&code, 0xd4d4d4d4); /* lld's padding */
	} else if (take_exact(&code, 0xe59fc004) && /* ldr ip, offset */
		   take_exact(&code, 0xe08cc00f) && /* add ip, ip, pc */
		   take_exact(&code, 0xe59cf000)) { /* ldr pc, [ip] */
		slot += 4 + op_cursor_u32(&code);
	} else {
		return false;
	}
	stub->slot = slot;
	stub->size = code.pos;
	return !code.failed;
}

const struct op_stub_decoder *op_stub_decoder_for(uint16_t machine)
{
	static const struct op_stub_decoder decoders[] = {
		{ EM_X86_64, 8, decode_x86_64 },
		{ EM_386, 8, decode_i386 },
		{ EM_AARCH64, 4, decode_arm64 },
		{ EM_ARM, 4, decode_arm },
	};

	for (size_t i = 0; i < OP_COUNT_OF(decoders); i++)
		if (decoders[i].machine == machine)
			return &decoders[i];
	return NULL;
}
