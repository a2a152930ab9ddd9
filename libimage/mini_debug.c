// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/mini_debug.h"

#include "libutil/cleanup.h"

#ifdef HAVE_LZMA
#include <lzma.h>

#include "libutil/buffer.h"

enum {
	PIECE_SIZE = 16384,
	MAX_UNPACKED = 32 << 20,
	MAX_DECODER_MEMORY = 66 << 20, /* xz -9 asks for 65 MB, and touches only what it unpacks */
};

static bool unpack(const struct op_elf *elf, const GElf_Shdr *section, struct op_buffer *out)
{
	OP_AUTO(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MAX_DECODER_MEMORY, 0);
	uint8_t piece[PIECE_SIZE];
	uint64_t done = 0;

	while (result == LZMA_OK && out->len <= MAX_UNPACKED - PIECE_SIZE && done <= MAX_UNPACKED) {
		if (!stream.avail_in) {
			stream.next_in = piece;
			stream.avail_in = (size_t)OP_MIN(section->sh_size - done, sizeof(piece));
			if (op_elf_read(elf, section->sh_offset + done, stream.avail_in, NULL,
					piece) < 0)
				return false;
			done += stream.avail_in;
		}
		stream.next_out = op_buffer_reserve(out, PIECE_SIZE);
		stream.avail_out = PIECE_SIZE;
		if (!stream.next_out)
			return false;
		result = lzma_code(&stream, LZMA_RUN);
		out->len += PIECE_SIZE - stream.avail_out;
	}
	return result == LZMA_STREAM_END;
}

bool op_elf_mini_debug_info(const struct op_elf *elf, struct op_elf *ret)
{
	const GElf_Shdr *section = op_elf_section_named(elf, ".gnu_debugdata");
	OP_AUTO(op_buffer_deinit) struct op_buffer unpacked = { 0 };

	*ret = (struct op_elf){ 0 };
	if (!op_elf_has_bytes(elf, section) || !unpack(elf, section, &unpacked))
		return false;
	if (op_elf_init_memory(ret, OP_TAKE(unpacked.data), unpacked.len, elf->path, NULL) == 0)
		return true;
	op_elf_deinit(ret);
	return false;
}

#else

bool op_elf_mini_debug_info(OP_UNUSED const struct op_elf *elf, struct op_elf *ret)
{
	*ret = (struct op_elf){ 0 };
	return false;
}

#endif
