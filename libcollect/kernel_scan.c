// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/kernel_scan.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { NOTES_MAX_BYTES = 1 << 16, MODULES_MAX_BYTES = 1 << 22, SMALLEST_PAGE = 4096 };

/* The kernel proper or a module, while its symbols are read. */
struct part {
	struct op_known_module where;
	struct op_symbol_table *symbols;
	uint64_t last_symbol;
};

struct reading {
	struct op_collector *collector;
	struct part kernel;
	OP_ARRAY(struct part) modules;
	size_t last_module;
	uint64_t idle_start; /* of the idle function being passed, or 0 */
};

static void reading_deinit(struct reading *reading)
{
	op_symbol_table_destroy(reading->kernel.symbols);
	for (size_t i = 0; i < reading->modules.len; i++)
		op_symbol_table_destroy(reading->modules.items[i].symbols);
	op_array_deinit(&reading->modules);
}

void op_kernel_scan_deinit(struct op_kernel_scan *scan)
{
	op_array_deinit(&scan->modules);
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

/* No architecture marks the whole idle loop, so go by what its functions are called. */
static bool is_idle_function(const char *name)
{
	static const char *const words[] = {
		"idle", "halt", "mwait", "nohz", "irq_enable", "finish_task_switch", "__schedule",
	};

	for (size_t i = 0; i < OP_COUNT_OF(words); i++) {
		if (strstr(name, words[i]))
			return true;
	}
	return false;
}

static bool note_idle_code(struct reading *reading, uint64_t address, const char *name)
{
	struct op_key_range range = { reading->idle_start, address };

	if (range.start && range.start < range.end) {
		reading->idle_start = 0;
		if (!op_array_push(&reading->collector->idle_code, range))
			return false;
	}
	if (is_idle_function(name))
		reading->idle_start = address;
	return true;
}

static unsigned int rank_of(char type, const char *name)
{
	/* The linker's marks for sections share their address with the first function there. */
	if (name[0] == '_' && (op_has_suffix(name, "_start") || op_has_suffix(name, "_end") ||
			       !strcmp(name, "_stext") || !strcmp(name, "_text")))
		return 0;
	return 1 + (type == 'T' ? 4 : 0) + (name[0] != '_' ? 2 : 0);
}

static bool add_symbol(struct part *part, uint64_t address, char type, const char *name)
{
	bool is_code = strchr("tTwW", type) != NULL;

	if (address < part->where.start || address - part->where.start > INT32_MAX ||
	    (part->where.end && address >= part->where.end))
		return true;
	if (is_code)
		part->last_symbol = OP_MAX(part->last_symbol, address);
	return op_symbol_table_add(part->symbols, (uint32_t)(address - part->where.start),
				   is_code ? name : NULL, rank_of(type, name));
}

static bool add_kernel_symbol(struct reading *reading, uint64_t address, char type,
			      const char *name)
{
	struct op_known_module *where = &reading->kernel.where;

	if (!where->start && !strcmp(name, "_stext"))
		where->start = address;
	if (!where->end && !strcmp(name, "_etext"))
		where->end = address;
	if (!where->start || (where->end && address > where->end))
		return true;
	return note_idle_code(reading, address, name) &&
	       add_symbol(&reading->kernel, address, type, name);
}

static struct part *find_module(struct reading *reading, const char *name)
{
	for (size_t i = 0; i < reading->modules.len; i++) {
		size_t at = (reading->last_module + i) % reading->modules.len;

		if (!strcmp(reading->modules.items[at].where.name, name)) {
			reading->last_module = at;
			return &reading->modules.items[at];
		}
	}
	return NULL;
}

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]". */
static bool add_line(struct reading *reading, char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);

	if (!address || strnlen(rest, 4) < 4)
		return true;
	char type = rest[1];
	char *name = rest + 3;
	char *end = name + strcspn(name, "\t\n");
	char *module = end[0] == '\t' && end[1] == '[' ? end + 2 : NULL;

	*end = '\0';
	/* Padding before each function, and ARM's marks for code and data, are no functions. */
	if (op_skip_prefix(name, "__pfx_") || name[0] == '$')
		return true;
	if (!module)
		return !reading->kernel.symbols || add_kernel_symbol(reading, address, type, name);
	module[strcspn(module, "]")] = '\0';
	struct part *part = find_module(reading, module);

	return !part || add_symbol(part, address, type, name);
}

static int read_kallsyms(struct reading *reading, struct op_error *err)
{
	OP_AUTO(fclose_at) FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024];

	while (file && fgets_unlocked(line, sizeof(line), file)) {
		/* If this one is hidden, they all are. */
		if (line[0] == '0' && strstr(line, " T _stext\n") && !strtoull(line, NULL, 16))
			break;
		if (!add_line(reading, line))
			return op_fail_memory(err);
	}
	return 0;
}

static int compare_modules(const void *a, const void *b)
{
	return OP_COMPARE(((const struct op_known_module *)a)->start,
			  ((const struct op_known_module *)b)->start);
}

/* "NAME SIZE USERS DEPENDENTS STATE ADDRESS". The size covers the module's data too. */
static int list_modules(struct op_kernel_scan *now, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };

	if (op_read_file(AT_FDCWD, "/proc/modules", MODULES_MAX_BYTES, NULL, &content) < 0)
		return 0;
	op_buffer_add(&content, "", 1);
	if (content.failed)
		return op_fail_memory(err);
	for (char *rest = (char *)content.data, *line; (line = op_next_line(&rest));) {
		struct op_known_module module = { 0 };
		int name_len = (int)strcspn(line, " ");
		const char *address = strstr(line, " 0x");

		snprintf(module.name, sizeof(module.name), "%.*s", name_len, line);
		module.start = address ? strtoull(address, NULL, 16) : 0;
		module.end = module.start + strtoull(line + name_len, NULL, 10);
		if (module.start && !op_array_push(&now->modules, module))
			return op_fail_memory(err);
	}
	op_array_sort(&now->modules, compare_modules);
	return 0;
}

static bool has_module(const struct op_kernel_scan *scan, const struct op_known_module *module)
{
	const struct op_known_module *found =
		scan->modules.len ? bsearch(module, scan->modules.items, scan->modules.len,
					    sizeof(*module), compare_modules) :
				    NULL;

	return found && found->end == module->end && !strcmp(found->name, module->name);
}

static int map_part(struct op_collector *collector, struct part *part, enum op_image_kind kind,
		    struct op_id id, struct op_error *err)
{
	const struct op_change change = {
		.kind = OP_CHANGE_KERNEL_MAP,
		.map = { .start = part->where.start,
			 .end = part->where.end,
			 .path = part->where.name,
			 .id = id,
			 .kernel_kind = kind },
	};

	if (!op_symbol_table_finish(part->symbols, (uint32_t)(part->where.end - part->where.start)))
		return op_fail_memory(err);
	OP_TRY(op_collector_change(collector, &change, err));
	const struct op_mapping *mapping =
		op_address_space_find(&collector->kernel, change.map.start);

	if (mapping && !mapping->backing.site->image->symbols)
		mapping->backing.site->image->symbols = OP_TAKE(part->symbols);
	return 0;
}

static int map_module(struct op_collector *collector, struct part *part, struct op_error *err)
{
	struct op_id id = { 0 };
	char path[128];

	if (!part->last_symbol)
		return 0;
	/* Nothing says where its code ends, and what follows may be another's. */
	part->where.end = OP_MIN(part->where.end, (part->last_symbol | (SMALLEST_PAGE - 1)) + 1);
	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", part->where.name);
	read_build_id(path, &id);
	return map_part(collector, part, OP_IMAGE_MODULE, id, err);
}

static int unmap_gone_modules(const struct op_kernel_scan *scan, const struct op_kernel_scan *now,
			      struct op_collector *collector, struct op_error *err)
{
	for (size_t i = 0; i < scan->modules.len; i++) {
		const struct op_known_module *module = &scan->modules.items[i];
		const struct op_mapping *mapping =
			op_address_space_find(&collector->kernel, module->start);

		if (!mapping || has_module(now, module) ||
		    strcmp(mapping->backing.site->path, module->name) != 0)
			continue;
		struct op_change change = { .kind = OP_CHANGE_KERNEL_UNMAP,
					    .map = { .start = mapping->start,
						     .end = mapping->end } };

		OP_TRY(op_collector_change(collector, &change, err));
	}
	return 0;
}

static bool plan_reading(const struct op_kernel_scan *scan, const struct op_kernel_scan *now,
			 struct reading *reading)
{
	for (size_t i = 0; i < now->modules.len; i++) {
		if (has_module(scan, &now->modules.items[i]))
			continue;
		struct part part = { now->modules.items[i], .symbols = op_symbol_table_create() };

		if (!part.symbols || !op_array_push(&reading->modules, part)) {
			op_symbol_table_destroy(part.symbols);
			return false;
		}
	}
	if (scan->scanned)
		return true;
	reading->kernel.where =
		(struct op_known_module){ OP_KERNEL_NAME, scan->text_start, scan->text_end };
	reading->kernel.symbols = op_symbol_table_create();
	return reading->kernel.symbols != NULL;
}

int op_kernel_scan_update(struct op_kernel_scan *scan, struct op_collector *collector,
			  struct op_error *err)
{
	OP_AUTO(op_kernel_scan_deinit) struct op_kernel_scan now = { 0 };
	OP_AUTO(reading_deinit) struct reading reading = { .collector = collector };

	OP_TRY(list_modules(&now, err));
	OP_TRY(unmap_gone_modules(scan, &now, collector, err));
	if (!plan_reading(scan, &now, &reading))
		return op_fail_memory(err);
	if (reading.kernel.symbols || reading.modules.len)
		OP_TRY(read_kallsyms(&reading, err));

	if (!scan->scanned) {
		struct op_id id = { 0 };

		scan->scanned = true;
		scan->hidden = !reading.kernel.last_symbol;
		op_kernel_build_id(&id);
		if (reading.kernel.where.start &&
		    reading.kernel.where.start < reading.kernel.where.end)
			OP_TRY(map_part(collector, &reading.kernel, OP_IMAGE_KERNEL, id, err));
	}
	for (size_t i = 0; i < reading.modules.len; i++)
		OP_TRY(map_module(collector, &reading.modules.items[i], err));

	struct op_kernel_scan before = *scan;

	scan->modules = now.modules;
	now.modules = before.modules;
	return 0;
}
