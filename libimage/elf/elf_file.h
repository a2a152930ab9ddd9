// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Bounded access to an ELF file that may be hostile, or may shrink. libelf translates the
 * structures, but does not read them: it would load whole tables, of any size the file claims.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <sys/types.h>

#include "libutil/array.h"
#include "libutil/error.h"

struct op_elf {
	const char *path; /* borrowed, for messages */
	int fd; /* borrowed; unused when there is `memory` */
	uint8_t *memory; /* owned */
	uint64_t start; /* where in `fd` the ELF file begins, as it may inside a zip */
	uint64_t size;
	size_t serial; /* tells this opening's cached blocks from those of any other */
	bool is_64, big_endian;
	GElf_Ehdr header;
	/* A table that is damaged or lies outside the file is empty. */
	OP_ARRAY(GElf_Phdr) segments;
	OP_ARRAY(GElf_Shdr) sections;
	char *section_names;
	size_t section_names_size;
};

/*
 * The init functions fail with ENOEXEC if the data is not ELF. Call op_elf_deinit() whatever the
 * result.
 */
int op_elf_init_fd(struct op_elf *elf, int fd, const char *path, struct op_error *err);
int op_elf_init_part(struct op_elf *elf, int fd, uint64_t start, uint64_t size, const char *path,
		     struct op_error *err);
/** Takes over @memory, which came from malloc(). */
int op_elf_init_memory(struct op_elf *elf, void *memory, size_t len, const char *path,
		       struct op_error *err);
/** Release @elf and leave it zeroed. Releasing a zeroed one does nothing. */
void op_elf_deinit(struct op_elf *elf);

static inline bool op_elf_holds(const struct op_elf *elf, uint64_t offset, uint64_t len)
{
	return offset <= elf->size && len <= elf->size - offset;
}

/** A short read may be served from a cache, so it need not show a later change to the file. */
int op_elf_read(const struct op_elf *elf, uint64_t offset, size_t len, struct op_error *err,
		void *ret);
/** Start fetching a range from the disk, which takes far fewer requests than its reads would. */
void op_elf_prefetch(const struct op_elf *elf, uint64_t offset, uint64_t len);
/** An unsigned number of 4 or 8 bytes in the file's byte order, or 0 if it cannot be read. */
uint64_t op_elf_number(const struct op_elf *elf, uint64_t offset, size_t width);

const char *op_elf_section_name(const struct op_elf *elf, const GElf_Shdr *section);
/* These three return the first section or segment that matches, or NULL. */
const GElf_Shdr *op_elf_section_named(const struct op_elf *elf, const char *name);
const GElf_Shdr *op_elf_section_of_type(const struct op_elf *elf, uint32_t type);
const GElf_Phdr *op_elf_segment_of_type(const struct op_elf *elf, uint32_t type);

/** Are the section's bytes in this file? @section may be NULL. */
bool op_elf_has_bytes(const struct op_elf *elf, const GElf_Shdr *section);
/** Has the code been removed from this file, as in a separate debug file? */
bool op_elf_is_debug_only(const struct op_elf *elf);
/** The segment with all of @flags (PF_*) that has file bytes at a link-time @address, or NULL. */
const GElf_Phdr *op_elf_segment_at(const struct op_elf *elf, uint64_t address, uint32_t flags);
bool op_elf_address_offset(const struct op_elf *elf, uint64_t address, uint64_t *ret);
/**
 * Read up to @most bytes at a link-time @address, from one whole segment that has all of @flags
 * (PF_*). Returns their number, which is 0 if there is no such segment, or a negative errno.
 */
ssize_t op_elf_read_loaded(const struct op_elf *elf, uint64_t address, uint32_t flags, size_t most,
			   void *ret);
/** The value of an entry of the dynamic section, or 0. */
uint64_t op_elf_dynamic(const struct op_elf *elf, int64_t tag);

/** A table of fixed-size entries, read a piece at a time and widened to the GElf types. */
struct op_elf_stream {
	const struct op_elf *elf;
	struct op_error *err;
	Elf_Type type; /* ELF_T_EHDR, PHDR, SHDR, SYM, DYN, or RELA; REL gives a GElf_Rela too */
	size_t entry_size;
	uint64_t offset, left; /* of the entries that have not been read yet */
	size_t used, filled;
	int result; /* negative once a read has failed */
	_Alignas(8) uint8_t piece[16384];
};

size_t op_elf_entry_size(const struct op_elf *elf, Elf_Type type);
void op_elf_stream_init(struct op_elf_stream *stream, const struct op_elf *elf, Elf_Type type,
			uint64_t offset, uint64_t count, struct op_error *err);
/** Copy the next entry to @ret. False at the end of the table, or after a failure. */
bool op_elf_stream_next(struct op_elf_stream *stream, void *ret);
