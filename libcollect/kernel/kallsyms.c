// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/kernel/kallsyms.h"

#include <ctype.h>
#include <stdio.h>

#include "libimage/symbols/alias.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

static int compare_parts(const void *a, const void *b)
{
	return OP_COMPARE(((const struct op_kernel_part *)a)->start,
			  ((const struct op_kernel_part *)b)->start);
}

void op_kernel_parts_sort(op_kernel_parts *parts)
{
	op_array_sort(parts, compare_parts);
}

struct op_kernel_part *op_kernel_part_at(const op_kernel_parts *parts, uint64_t address)
{
	const struct op_kernel_part key = { .start = address };

	return parts->len ? bsearch(&key, parts->items, parts->len, sizeof(key), compare_parts) :
			    NULL;
}

void op_kallsyms_deinit(struct op_kallsyms *reading)
{
	op_kernel_symbols_deinit(&reading->kernel.symbols);
	for (size_t i = 0; i < reading->modules.len; i++)
		op_kernel_symbols_deinit(&reading->modules.items[i].symbols);
	op_array_deinit(&reading->modules);
	op_array_deinit(&reading->programs);
}

/* No architecture marks the whole idle loop, so go by what its functions are called. */
static const char IDLE_WORDS[] = "idle halt mwait nohz irq_enable finish_task_switch __schedule";

_Static_assert(sizeof(IDLE_WORDS) <= 64, "each letter needs a bit");

/*
 * Prepare the table for is_idle_function(): bit N of a letter's entry is set if IDLE_WORDS has that
 * letter at position N. Symbol names have no spaces, so no match can span two words.
 */
static void index_idle_words(struct op_kallsyms *reading)
{
	for (size_t i = 0; i < sizeof(IDLE_WORDS); i++)
		reading->idle_letters[(unsigned char)(IDLE_WORDS[i] ?: ' ')] |= UINT64_C(1) << i;
}

/*
 * Does @name contain any of IDLE_WORDS? This is the shift-and algorithm, which tries all the words
 * in one pass. Calling strstr() for each would take longer than reading kallsyms does.
 */
static bool is_idle_function(const struct op_kallsyms *reading, const char *name)
{
	const uint64_t spaces = reading->idle_letters[' '];
	uint64_t matched = 0, ever_matched = 0;

	for (; *name; name++) {
		matched =
			((matched | spaces) << 1 | 1) & reading->idle_letters[(unsigned char)*name];
		ever_matched |= matched;
	}
	return ever_matched << 1 & spaces;
}

static bool note_idle_code(struct op_kallsyms *reading, uint64_t address, const char *name)
{
	struct op_key_range range = { reading->idle_start, address };

	if (range.start && range.start < range.end) {
		reading->idle_start = 0;
		if (!op_array_push(&reading->kernel.symbols.idle_code, range))
			return false;
	}
	if (is_idle_function(reading, name))
		reading->idle_start = address;
	return true;
}

static unsigned int rank_of(char type, const char *name)
{
	const unsigned int rank = 2 + op_alias_publicity(!isupper((unsigned char)type), name);

	if (name[0] != '_')
		return rank;
	/* A section's boundary symbol shares its address with a function, whose name should win. */
	if (op_has_suffix(name, "_start") || op_has_suffix(name, "_end") ||
	    !strcmp(name, "_stext") || !strcmp(name, "_text"))
		return 0;
	/*
	 * A system call without arguments has one entry point, with an alias for each ABI. Prefer
	 * the native name, since most callers are native.
	 */
	if (op_skip_prefix(name, "__ia32_") || op_skip_prefix(name, "__x32_") ||
	    op_skip_prefix(name, "__pi_"))
		return 1;
	return rank;
}

static bool add_symbol(struct op_named_part *part, uint64_t address, char type, const char *name)
{
	bool is_code = type == 't' || type == 'T' || type == 'w' || type == 'W';

	if (address < part->where.start || address - part->where.start > INT32_MAX ||
	    (part->where.end && address >= part->where.end))
		return true;
	if (is_code)
		part->last_symbol = OP_MAX(part->last_symbol, address);
	return op_packed_symbols_add(part->symbols.names, (uint32_t)(address - part->where.start),
				     is_code ? name : NULL, rank_of(type, name));
}

static void note_bound(struct op_kallsyms *reading, uint64_t address, const char *name)
{
	struct op_kernel_part *where = &reading->kernel.where;

	if (!where->start && !strcmp(name, "_stext"))
		where->start = address;
	if (!where->end && !strcmp(name, "_etext"))
		where->end = address;
	if (!strcmp(name, "__sched_text_start"))
		reading->kernel.symbols.scheduler_code.start = address;
	if (!strcmp(name, "__sched_text_end"))
		reading->kernel.symbols.scheduler_code.end = address;
}

static bool add_kernel_symbol(struct op_kallsyms *reading, uint64_t address, char type,
			      const char *name)
{
	const struct op_kernel_part *where = &reading->kernel.where;

	if (name[0] == '_')
		note_bound(reading, address, name);
	if (!where->start || (where->end && address > where->end))
		return true;
	return note_idle_code(reading, address, name) &&
	       add_symbol(&reading->kernel, address, type, name);
}

static struct op_named_part *find_module(struct op_kallsyms *reading, const char *name)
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

/* Parse a hex address, unchecked since the kernel wrote it. strtoull() is four times slower. */
static uint64_t parse_address(const char *text)
{
	uint64_t address = 0;

	for (; *text > ' '; text++)
		address = address << 4 | (uint64_t)((*text & 0xf) + 9 * (*text >> 6));
	return address;
}

/* A line is "ADDRESS TYPE NAME", followed for a module's symbol by a tab and "[MODULE]". */
static bool add_line(struct op_kallsyms *reading, char *line, size_t len)
{
	const char *blank = memchr(line, ' ', len);

	if (!blank || line + len - blank < 4)
		return true;
	const char type = blank[1], *name = blank + 3;

	/* These mark the padding before a function, and ARM's code and data. */
	if (op_skip_prefix(name, "__pfx_") || name[0] == '$')
		return true;
	const uint64_t address = parse_address(line);
	char *module = line[len - 1] == ']' ? memrchr(line, '\t', len) : NULL;

	/* If _stext's address is shown as 0, all addresses are hidden from us. */
	if (!address) {
		reading->is_hidden |= !strcmp(name, "_stext");
		return true;
	}
	if (!module)
		return !reading->kernel.symbols.names ||
		       add_kernel_symbol(reading, address, type, name);
	*module = line[len - 1] = '\0';
	module += strlen("\t[");
	struct op_named_part *part = find_module(reading, module);
	struct op_kernel_part *program = op_kernel_part_at(&reading->programs, address);

	if (program && !strcmp(module, "bpf"))
		snprintf(program->name, sizeof(program->name), "%s", name);
	return !part || add_symbol(part, address, type, name);
}

int op_kallsyms_read(struct op_kallsyms *reading, const char *path, struct op_error *err)
{
	char buffer[1 << 14], line[1024];
	OP_AUTO(fclose_at) FILE *file = fopen(path, "re");

	/* With its default buffer, stdio would read this large file a kilobyte at a time. */
	if (file)
		setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	index_idle_words(reading);

	while (file && !reading->is_hidden && fgets_unlocked(line, sizeof(line), file)) {
		size_t len = strlen(line);

		len -= len && line[len - 1] == '\n';
		line[len] = '\0';
		if (!add_line(reading, line, len))
			return op_fail_memory(err);
	}
	return 0;
}
