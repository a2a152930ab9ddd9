// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/copied_code.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "libcollect/maps/mapped_file.h"
#include "libimage/elf/elf_file.h"
#include "libmachine/proc.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { PIECE_SIZE = 4096, MAX_PIECES = 256, MAX_LOOKS_A_SECOND = 200 };

/* A mapping that has room for its path, so that it can travel to a helper and back. */
struct whole_map {
	struct op_map map;
	char path[PATH_MAX];
};

struct question {
	struct op_change change; /* without its path */
	struct op_address_gap gap;
	bool code_belongs_in_gap, is_copy;
	struct whole_map original;
};

/* hugetlbfs and memfd give memory a file, which is deleted. */
static bool may_hold_copy(const char *path)
{
	return op_mapped_path_is_anonymous(path) ? path[0] != '[' || op_skip_prefix(path, "[anon") :
						   op_has_suffix(path, " (deleted)");
}

/* A program that was replaced on disk is marked as deleted too, but has its other segments. */
static bool is_neighbour(const struct op_proc_map *line)
{
	return !op_mapped_path_is_anonymous(line->path) &&
	       !(line->executable && may_hold_copy(line->path));
}

/*
 * Find the nearest mapped files below and above the mapping. False if the mapping is no longer
 * memory that may hold a copy: a file that was loaded there since would equal itself.
 */
static bool find_neighbours(struct question *q, struct whole_map neighbours[2])
{
	OP_AUTO(op_proc_maps_close) struct op_proc_maps reader = { 0 };
	const uint64_t start = q->change.map.start;
	bool is_there = false;

	if (!op_proc_maps_open(&reader, q->change.tid))
		return false;
	for (struct op_proc_map line;
	     !neighbours[1].map.end && op_proc_maps_next(&reader, &line);) {
		struct whole_map *side = &neighbours[line.start > start];

		if (line.start <= start && start < line.end) {
			is_there = may_hold_copy(line.path) && line.inode == q->change.map.inode;
		} else if (is_neighbour(&line)) {
			snprintf(side->path, sizeof(side->path), "%s", line.path);
			side->map = (struct op_map){ line.start,
						     line.end,
						     .offset = line.offset,
						     .path = side->path,
						     .device = line.device,
						     .inode = line.inode };
		}
	}
	return is_there;
}

/* Compare all of a small range, and of a large one its two ends and even steps between. */
static bool memory_equals_file(uint32_t tid, uint64_t address, const struct op_elf *elf,
			       uint64_t offset, uint64_t size)
{
	const uint64_t total = (size + PIECE_SIZE - 1) / PIECE_SIZE;
	const uint64_t pieces = OP_MIN(total, (uint64_t)MAX_PIECES);
	uint8_t in_memory[PIECE_SIZE], in_file[PIECE_SIZE];
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", tid);
	OP_AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);

	for (uint64_t i = 0; i < pieces; i++) {
		const uint64_t at = (i ? i * (total - 1) / (pieces - 1) : 0) * PIECE_SIZE;
		const size_t len = (size_t)OP_MIN(size - at, (uint64_t)PIECE_SIZE);

		if (op_read_at(memory, in_memory, len, address + at) < 0 ||
		    op_elf_read(elf, offset + at, len, NULL, in_file) < 0 ||
		    memcmp(in_memory, in_file, len) != 0)
			return false;
	}
	return true;
}

/* Is the mapping a copy of the code of @elf, if that was loaded with this @bias? */
static bool try_bias(struct question *q, const struct op_elf *elf, uint64_t bias)
{
	const struct op_map *map = &q->change.map;

	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *code = &elf->segments.items[i];
		const uint64_t code_start = bias + code->p_vaddr,
			       code_end = code_start + code->p_filesz;
		const uint64_t start = OP_MAX(code_start, map->start),
			       end = OP_MIN(code_end, map->end);
		const uint64_t offset = code->p_offset + (start - code_start);

		if (code->p_type != PT_LOAD || !(code->p_flags & PF_X))
			continue;
		q->code_belongs_in_gap |= code_start < q->gap.end && code_end > q->gap.start;
		if (start < end &&
		    memory_equals_file(q->change.tid, start, elf, offset, end - start)) {
			q->original.map = (struct op_map){ start, end, .offset = offset };
			return true;
		}
	}
	return false;
}

/* A page of a file may belong to two segments, so each is tried as the one that @neighbour maps. */
static bool try_neighbour(struct question *q, const struct whole_map *neighbour)
{
	const struct op_map *map = &neighbour->map;
	const struct op_change change = { OP_CHANGE_MAP, .time = q->change.time,
					  .tid = q->change.tid, .map = *map };
	struct stat status;
	OP_AUTO_CLOSE int fd = map->end ? op_mapped_file_open(&change, &status) : -1;
	OP_AUTO(op_elf_deinit) struct op_elf elf = { 0 };

	if (fd < 0 || op_elf_init_fd(&elf, fd, "", NULL) < 0)
		return false;
	for (size_t i = 0; i < elf.segments.len; i++) {
		const GElf_Phdr *p = &elf.segments.items[i];

		if (p->p_type != PT_LOAD || p->p_offset >= map->offset + (map->end - map->start) ||
		    p->p_offset + p->p_filesz <= map->offset ||
		    !try_bias(q, &elf, map->start - map->offset + p->p_offset - p->p_vaddr))
			continue;
		q->original.map.device = map->device;
		q->original.map.inode = map->inode;
		memcpy(q->original.path, neighbour->path, sizeof(neighbour->path));
		return true;
	}
	return false;
}

static int answer(void *question, OP_UNUSED int fd)
{
	struct question *q = question;
	struct whole_map neighbours[2] = { 0 };

	if (!find_neighbours(q, neighbours))
		return -1;
	q->gap = (struct op_address_gap){ q->change.pid, neighbours[0].map.end,
					  neighbours[1].map.start ?: UINT64_MAX };
	q->is_copy = try_neighbour(q, &neighbours[0]) || try_neighbour(q, &neighbours[1]);
	return -1;
}

static bool is_worth_a_look(struct op_copied_code *state, const struct op_change *change)
{
	const bool is_candidate = may_hold_copy(change->map.path);

	for (size_t i = 0; i < OP_COUNT_OF(state->empty); i++) {
		struct op_address_gap *gap = &state->empty[i];

		if (gap->pid != change->pid || change->map.start >= gap->end ||
		    change->map.end <= gap->start)
			continue;
		if (is_candidate)
			return false;
		*gap = (struct op_address_gap){ 0 };
	}
	if (!is_candidate)
		return false;
	const uint64_t second = (uint64_t)(op_record_clock() / OP_NS_PER_SECOND);

	state->looks = second == state->second ? state->looks + 1 : 1;
	state->second = second;
	return state->looks <= MAX_LOOKS_A_SECOND;
}

bool op_copied_code_find(struct op_copied_code *state, const struct op_change *change,
			 char path[PATH_MAX], struct op_map *ret)
{
	if (change->kind != OP_CHANGE_MAP || !is_worth_a_look(state, change))
		return false;
	struct question q = { .change = *change };
	const struct op_helper_call call = { answer, &q, sizeof(q), -1 };

	if (!op_needs_helper(state->helpers, change->tid))
		answer(&q, -1);
	else if (!op_helpers_call(state->helpers, op_process_subject(change->tid), call, NULL))
		return false;
	if (q.gap.pid && !q.code_belongs_in_gap)
		state->empty[state->next_empty++ % OP_COUNT_OF(state->empty)] = q.gap;
	*ret = q.original.map;
	ret->path = memcpy(path, q.original.path, sizeof(q.original.path));
	return q.is_copy;
}
