// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finding the tables that Go's linker writes for the runtime, and that stripping keeps. They are
 * found as the runtime finds them, through its `moduledata`, and not by the section .gopclntab: an
 * external linker may merge that section into another, and since Go 1.26 it no longer says where
 * the code starts. The layouts are those of runtime/symtab.go in Go's source.
 */
#pragma once

#include "libimage/go/reader.h"

/** Each format is named for the release that brought it in. */
enum op_go_format { OP_GO_1_16, OP_GO_1_18, OP_GO_1_20 };

struct op_go_slice {
	uint64_t address, count;
};

/** The comments give the fields' names in Go's source. */
struct op_go_module {
	enum op_go_format format;
	uint8_t instruction_unit; /* minLC: distances in the code are multiples of it */
	struct op_go_slice names; /* funcnametab */
	struct op_go_slice unit_files; /* cutab: each compilation unit's offsets in `files` */
	struct op_go_slice files; /* filetab */
	struct op_go_slice values; /* pctab: values that change with the address */
	struct op_go_slice records; /* pclntable: a `_func` for each function */
	struct op_go_slice index; /* ftab: the functions' starts, sorted, and the last one's end */
	uint64_t text, text_end;
	/* These two are zero before Go 1.18, whose tables hold addresses in place of offsets. */
	uint64_t function_data; /* gofunc, or the symbol go:func.* */
	struct op_go_slice text_sections; /* textsectmap */
};

/** Was @elf linked with Go code? This looks only at its headers and notes. */
bool op_elf_has_go(const struct op_elf *elf);

/** False if the file has no tables in a known format. */
bool op_go_module_find(struct op_go_reader *reader, struct op_go_module *ret);
