// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/kernel/kernel_scan.h"

#include <fcntl.h>
#include <stdio.h>

#include "libcollect/kernel/bpf_scan.h"
#include "libcollect/kernel/kallsyms.h"
#include "libimage/identity.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MODULES_PATH "/proc/modules"

enum { NOTES_MAX_BYTES = 1 << 16, MODULES_MAX_BYTES = 1 << 22, SMALLEST_PAGE = 4096 };

/*
 * With this many uevents between two checks, a module may have been loaded and unloaded unseen, and
 * another loaded at its address.
 */
enum { UEVENTS_TO_HIDE_A_MODULE = 3 };

struct update {
	struct op_kernel_scan *scan;
	struct op_change_sink *now, *later;
	struct op_kallsyms added; /* the parts that are new since the last update */
	bool modules_in_doubt; /* other code may have occupied the new modules' addresses */
};

static void update_deinit(struct update *update)
{
	op_kallsyms_deinit(&update->added);
}

void op_kernel_scan_deinit(struct op_kernel_scan *scan)
{
	fclose_at(&scan->uevent_count);
	op_array_deinit(&scan->modules);
	op_array_deinit(&scan->programs);
}

static bool read_build_id(const char *path, struct op_id *ret)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer notes = { 0 };

	return op_read_file(AT_FDCWD, path, NOTES_MAX_BYTES, NULL, &notes) == 0 &&
	       op_notes_build_id(notes.data, notes.len, ret);
}

bool op_kernel_build_id(struct op_id *ret)
{
	return read_build_id("/sys/kernel/notes", ret);
}

/*
 * The kernel's count of uevents, which each module load and unload raises; 0 if it is unreadable.
 */
static uint64_t count_uevents(const struct op_kernel_scan *scan)
{
	char text[24] = "";

	return scan->uevent_count &&
			       pread(fileno(scan->uevent_count), text, sizeof(text) - 1, 0) > 0 ?
		       strtoull(text, NULL, 10) :
		       0;
}

/* A number that differs for each load of @module: its inode in sysfs, which never reuses one. */
static uint64_t module_instance(const struct op_kernel_part *module)
{
	char path[sizeof(module->name) + 16];
	struct stat status;

	snprintf(path, sizeof(path), "/sys/module/%s", module->name);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* Each line is "NAME SIZE USERS DEPENDENTS STATE ADDRESS". SIZE includes the module's data. */
static int list_modules(struct op_error *err, op_kernel_parts *modules)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };

	if (op_read_file(AT_FDCWD, MODULES_PATH, MODULES_MAX_BYTES, NULL, &content) < 0)
		return 0;
	op_buffer_add(&content, "", 1);
	if (content.failed)
		return op_fail_memory(err);
	for (char *rest = (char *)content.data, *line; (line = op_next_line(&rest));) {
		struct op_kernel_part module = { .kind = OP_IMAGE_MODULE };
		int name_len = (int)strcspn(line, " ");
		const char *address = strstr(line, " 0x");

		snprintf(module.name, sizeof(module.name), "%.*s", name_len, line);
		module.start = address ? strtoull(address, NULL, 16) : 0;
		module.end = module.start + strtoull(line + name_len, NULL, 10);
		module.instance = module_instance(&module);
		if (module.start && !op_array_push(modules, module))
			return op_fail_memory(err);
	}
	return 0;
}

static bool has_part(const op_kernel_parts *parts, const struct op_kernel_part *part)
{
	const struct op_kernel_part *found = op_kernel_part_at(parts, part->start);

	return found && found->instance == part->instance && !strcmp(found->name, part->name);
}

static int remove_part(struct update *update, const struct op_kernel_part *part,
		       struct op_error *err)
{
	const struct op_change change = { .kind = OP_CHANGE_KERNEL_UNMAP,
					  .time = update->scan->checked,
					  .map = { .start = part->start, .end = part->end } };

	update->modules_in_doubt = true;
	return update->later->put(update->later, &change, err);
}

static bool note_new_part(struct op_kallsyms *added, const struct op_kernel_part *part)
{
	if (part->kind == OP_IMAGE_BPF)
		return op_array_push(&added->programs, *part);
	struct op_named_part module = { *part, .symbols.names = op_packed_symbols_create() };

	if (module.symbols.names && op_array_push(&added->modules, module))
		return true;
	op_packed_symbols_destroy(module.symbols.names);
	return false;
}

/* Replace @known with what @list finds: remove what is gone, and take note of what is new. */
static int list_again(struct update *update, int (*list)(struct op_error *, op_kernel_parts *),
		      op_kernel_parts *known, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_kernel_parts now = { 0 };
	const op_kernel_parts before = *known;

	OP_TRY(list(err, &now));
	op_kernel_parts_sort(&now);
	for (size_t i = 0; i < before.len; i++) {
		if (has_part(&now, &before.items[i]))
			op_kernel_part_at(&now, before.items[i].start)->end = before.items[i].end;
		else
			OP_TRY(remove_part(update, &before.items[i], err));
	}
	for (size_t i = 0; i < now.len; i++) {
		if (!has_part(&before, &now.items[i]) &&
		    !note_new_part(&update->added, &now.items[i]))
			return op_fail_memory(err);
	}
	*known = now;
	now = before;
	return 0;
}

static int check_modules(struct update *update, struct op_error *err)
{
	struct op_kernel_scan *scan = update->scan;

	if (!scan->takes_modules)
		return 0;
	const uint64_t uevents = count_uevents(scan);

	if (uevents && uevents == scan->uevents)
		return 0;
	update->modules_in_doubt = uevents - scan->uevents >= UEVENTS_TO_HIDE_A_MODULE;
	scan->uevents = uevents;
	return list_again(update, list_modules, &scan->modules, err);
}

static int check_programs(struct update *update, struct op_error *err)
{
	struct op_kernel_scan *scan = update->scan;

	if (scan->bpf_was_lost) {
		scan->bpf_was_lost = false;
		scan->programs.len = 0;
		scan->bpf_generation = 0;
	} else if (scan->scanned && scan->bpf_is_reported) {
		return 0;
	}
	const uint64_t generation = op_bpf_generation();

	if (generation == scan->bpf_generation)
		return 0;
	scan->bpf_generation = generation;
	return list_again(update, op_bpf_list, &scan->programs, err);
}

static int map_part(struct update *update, struct op_named_part *part, struct op_id id,
		    struct op_error *err)
{
	const struct op_kernel_part *where = &part->where;
	const struct op_change change = {
		.kind = OP_CHANGE_KERNEL_MAP,
		.time = update->scan->checked,
		.map = { where->start, where->end, .path = where->name, .id = id,
			 .kernel_kind = where->kind, .symbols = &part->symbols },
	};
	const bool in_doubt =
		update->scan->scanned && (where->kind == OP_IMAGE_BPF || update->modules_in_doubt);
	struct op_change_sink *sink = in_doubt ? update->later : update->now;

	if (part->symbols.names &&
	    !op_packed_symbols_finish(part->symbols.names, (uint32_t)(where->end - where->start)))
		return op_fail_memory(err);
	return sink->put(sink, &change, err);
}

static int map_module(struct update *update, struct op_named_part *part, struct op_error *err)
{
	struct op_id id = { 0 };
	char path[sizeof(part->where.name) + 64];

	/*
	 * The module's size includes its data, which may lie elsewhere, so that range can cover
	 * other code. End it with the page that holds the module's last function.
	 */
	part->where.end = OP_MIN(part->where.end, (part->last_symbol | (SMALLEST_PAGE - 1)) + 1);
	op_kernel_part_at(&update->scan->modules, part->where.start)->end = part->where.end;
	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", part->where.name);
	read_build_id(path, &id);
	/* Skip a module that was replaced while kallsyms was read. The next update will find it. */
	if (!part->last_symbol || module_instance(&part->where) != part->where.instance)
		return 0;
	return map_part(update, part, id, err);
}

static int map_new_parts(struct update *update, struct op_error *err)
{
	struct op_kallsyms *added = &update->added;
	struct op_id id = { 0 };

	if (added->kernel.where.start && added->kernel.where.start < added->kernel.where.end) {
		op_kernel_build_id(&id);
		OP_TRY(map_part(update, &added->kernel, id, err));
	}
	for (size_t i = 0; i < added->modules.len; i++)
		OP_TRY(map_module(update, &added->modules.items[i], err));
	for (size_t i = 0; i < added->programs.len; i++) {
		struct op_named_part program = { .where = added->programs.items[i] };

		OP_TRY(map_part(update, &program, (struct op_id){ 0 }, err));
	}
	return 0;
}

int op_kernel_scan_update(struct op_kernel_scan *scan, struct op_change_sink *now,
			  struct op_change_sink *later, struct op_error *err)
{
	OP_AUTO(update_deinit) struct update update = { scan, .now = now, .later = later };
	struct op_named_part *kernel = &update.added.kernel;

	if (!scan->scanned && !scan->uevent_count) {
		scan->takes_modules = access(MODULES_PATH, F_OK) == 0;
		scan->uevent_count = fopen("/sys/kernel/uevent_seqnum", "re");
	}
	OP_TRY(check_modules(&update, err));
	OP_TRY(check_programs(&update, err));
	scan->checked = (uint64_t)op_record_clock();
	if (!scan->scanned) {
		kernel->where = (struct op_kernel_part){ OP_IMAGE_KERNEL, OP_KERNEL_NAME,
							 scan->text_start, .end = scan->text_end };
		kernel->symbols.names = op_packed_symbols_create();
		if (!kernel->symbols.names)
			return op_fail_memory(err);
	}
	if (kernel->symbols.names || update.added.modules.len)
		OP_TRY(op_kallsyms_read(&update.added, "/proc/kallsyms", err));
	scan->hidden |= kernel->symbols.names && !kernel->last_symbol;
	int result = map_new_parts(&update, err);

	scan->scanned = true;
	return result;
}
