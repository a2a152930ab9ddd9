// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/go/table.h"

#include "libutil/macros.h"

/* Offsets in a function's record, from the end of its first field, whose width varies. */
enum {
	NAME = 0,
	FRAME_SIZES = 12,
	FILES = 16,
	LINES = 20,
	VALUE_COUNT = 24,
	FIRST_FILE = 28,
	/* Four bytes end the record: the id, the flags, padding and the count of its data. */
	LAST_FIELDS = 32,
	LAST_FIELDS_1_20 = 36,
};

/* PCDATA_InlTreeIndex and FUNCDATA_InlTree, in Go's source. */
enum { INLINED_CALL_VALUES = 2, INLINED_CALL_DATA = 3 };

enum { MAX_TEXT_SECTIONS = 256, MAX_FRAME_CHANGES = 4096 };

bool op_go_table_init(struct op_go_table *table, const struct op_elf *elf)
{
	if (!op_elf_has_go(elf))
		return false;
	op_go_reader_init(&table->reader, elf);
	return op_go_module_find(&table->reader, &table->module);
}

/* A walk through a list of runs, each of which gives one value to a stretch of a function. */
struct runs {
	struct op_go_table *table;
	uint64_t next; /* an offset in the module's `values` */
	uint32_t value;
	uint64_t end; /* of the current run, from the function's start */
};

static struct runs runs_at(struct op_go_table *table, uint32_t offset)
{
	return (struct runs){ .table = table, .next = offset, .value = UINT32_MAX };
}

static uint32_t next_varint(struct runs *runs)
{
	const struct op_go_slice *values = &runs->table->module.values;
	uint32_t number = 0;

	for (int shift = 0; shift < 32 && runs->next < values->count; shift += 7) {
		const uint8_t byte =
			op_go_read_byte(&runs->table->reader, values->address + runs->next++);

		number |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	return 0;
}

/* A run is a zigzag change of the value, and a length. No change ends the list, except at first. */
static bool next_run(struct runs *runs)
{
	if (!runs->next)
		return false;
	const uint32_t change = next_varint(runs);
	const uint64_t len = change || !runs->end ? next_varint(runs) : 0;

	runs->value += change >> 1 ^ -(change & 1);
	runs->end += len * runs->table->module.instruction_unit;
	return len;
}

/* The value that the list at @offset gives @address. False if it gives none, or a negative one. */
static bool value_at(struct op_go_table *table, const struct op_go_function *function,
		     uint32_t offset, uint64_t address, uint32_t *ret)
{
	struct runs runs = runs_at(table, offset);

	if (address - function->start >= function->size)
		return false;
	while (runs.end <= address - function->start)
		if (!next_run(&runs))
			return false;
	*ret = runs.value;
	return runs.value <= INT32_MAX;
}

/* The frame sizes end with the function. Without them it fills the @room before the next one. */
static uint64_t measure(struct op_go_table *table, uint32_t frame_sizes, uint64_t room)
{
	struct runs runs = runs_at(table, frame_sizes);

	for (int i = 0; i < MAX_FRAME_CHANGES && runs.end < room; i++)
		if (!next_run(&runs))
			return runs.end ?: room;
	return room;
}

/* The width of the index's fields, and of the first field of a record. */
static size_t position_width(const struct op_go_table *table)
{
	return table->module.format == OP_GO_1_16 ? table->reader.word_size : 4;
}

/*
 * Turn @address into a position, which is how the index gives the functions' starts: since Go 1.18,
 * an offset in the code as Go laid it out. An external linker may then have put stubs of its own
 * between the sections of a large program.
 */
static bool position_of(struct op_go_table *table, uint64_t address, uint64_t *ret)
{
	const struct op_go_module *module = &table->module;
	struct op_go_reader *reader = &table->reader;
	const size_t word = reader->word_size;

	if (address < module->text || address >= module->text_end)
		return false;
	if (module->text_sections.count <= 1) {
		*ret = module->format == OP_GO_1_16 ? address : address - module->text;
		return true;
	}
	for (uint64_t i = 0; i < OP_MIN(module->text_sections.count, MAX_TEXT_SECTIONS); i++) {
		const uint64_t section = module->text_sections.address + 3 * word * i;
		const uint64_t start = op_go_read_number(reader, section, word);
		const uint64_t end = op_go_read_number(reader, section + word, word);
		const uint64_t offset = address - op_go_read_pointer(reader, section + 2 * word);

		if (start < end && offset < end - start) {
			*ret = start + offset;
			return true;
		}
	}
	return false;
}

static uint64_t read_position(struct op_go_table *table, uint64_t address)
{
	return table->module.format == OP_GO_1_16 ? op_go_read_pointer(&table->reader, address) :
						    op_go_read_u32(&table->reader, address);
}

static uint64_t index_entry(const struct op_go_table *table, uint64_t number)
{
	return table->module.index.address + 2 * position_width(table) * number;
}

static struct op_go_function read_record(struct op_go_table *table, uint64_t record)
{
	struct op_go_reader *reader = &table->reader;
	const uint64_t fields = record + position_width(table);
	const uint64_t last =
		fields + (table->module.format == OP_GO_1_20 ? LAST_FIELDS_1_20 : LAST_FIELDS);

	return (struct op_go_function){
		.name = op_go_read_u32(reader, fields + NAME),
		.frame_sizes = op_go_read_u32(reader, fields + FRAME_SIZES),
		.files = op_go_read_u32(reader, fields + FILES),
		.lines = op_go_read_u32(reader, fields + LINES),
		.value_count = op_go_read_u32(reader, fields + VALUE_COUNT),
		.first_file = op_go_read_u32(reader, fields + FIRST_FILE),
		.id = op_go_read_byte(reader, last),
		.flags = op_go_read_byte(reader, last + 1),
		.data_count = op_go_read_byte(reader, last + 3),
		.arrays = last + 4,
	};
}

bool op_go_function_at(struct op_go_table *table, uint64_t address, struct op_go_function *ret)
{
	const struct op_go_module *module = &table->module;
	const size_t count = (size_t)module->index.count, width = position_width(table);
	uint64_t position;

	if (!position_of(table, address, &position))
		return false;
	const size_t after =
		OP_SEARCH(i, count, read_position(table, index_entry(table, i)) <= position);

	if (after == 0 || after == count)
		return false;
	const uint64_t entry = index_entry(table, after - 1), start = read_position(table, entry);
	const uint64_t end = read_position(table, index_entry(table, after));
	const uint64_t record = op_go_read_number(&table->reader, entry + width, width);

	/* Before Go 1.18, an entry with no record marks the stubs between two sections. */
	if (record >= module->records.count || position - start > address - module->text ||
	    read_position(table, module->records.address + record) != start)
		return false;
	struct op_go_function function = read_record(table, module->records.address + record);

	function.start = address - (position - start);
	function.size = measure(table, function.frame_sizes,
				OP_MIN(end - start, module->text_end - function.start));
	if (address - function.start >= function.size)
		return false;
	*ret = function;
	return true;
}

static size_t read_string(struct op_go_table *table, const struct op_go_slice *strings,
			  uint32_t offset, char *ret, size_t size)
{
	const uint64_t left = offset < strings->count ? strings->count - offset : 1;

	return op_go_read_string(&table->reader, strings->address + offset, ret,
				 (size_t)OP_MIN(left, size));
}

/* Go's linker writes a middle dot as a full stop in the symbol table, and so do we. */
static size_t read_name(struct op_go_table *table, uint32_t offset, char *ret, size_t size)
{
	char *to = ret;

	read_string(table, &table->module.names, offset, ret, size);
	for (const char *from = ret; *from; from++) {
		if (from[0] == '\xc2' && from[1] == '\xb7') {
			*to++ = '.';
			from++;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return (size_t)(to - ret);
}

size_t op_go_function_name(struct op_go_table *table, const struct op_go_function *function,
			   char *ret, size_t size)
{
	return read_name(table, function->name, ret, size);
}

bool op_go_frame_size(struct op_go_table *table, const struct op_go_function *function,
		      uint64_t address, uint32_t *ret)
{
	return value_at(table, function, function->frame_sizes, address, ret);
}

uint32_t op_go_source_line(struct op_go_table *table, const struct op_go_function *function,
			   uint64_t address, char *file, size_t size)
{
	const struct op_go_module *module = &table->module;
	uint32_t number, line;

	if (!value_at(table, function, function->files, address, &number) ||
	    !value_at(table, function, function->lines, address, &line))
		return 0;
	const uint64_t entry = (uint64_t)function->first_file + number;

	if (entry >= module->unit_files.count)
		return 0;
	const uint32_t path =
		op_go_read_u32(&table->reader, module->unit_files.address + 4 * entry);

	return read_string(table, &module->files, path, file, size) ? line : 0;
}

/* The address of @function's array of inlined calls, or 0. */
static uint64_t inlined_calls_of(struct op_go_table *table, const struct op_go_function *function)
{
	struct op_go_reader *reader = &table->reader;
	const uint64_t data = function->arrays + UINT64_C(4) * function->value_count;
	const size_t word = reader->word_size;

	if (function->value_count <= INLINED_CALL_VALUES ||
	    function->data_count <= INLINED_CALL_DATA)
		return 0;
	if (table->module.format == OP_GO_1_16)
		return op_go_read_pointer(reader, data + -data % word + word * INLINED_CALL_DATA);
	const uint32_t offset = op_go_read_u32(reader, data + UINT64_C(4) * INLINED_CALL_DATA);

	return table->module.function_data && offset != UINT32_MAX ?
		       table->module.function_data + offset :
		       0;
}

bool op_go_inlined_call(struct op_go_table *table, const struct op_go_function *function,
			uint64_t address, char *name, size_t size, uint64_t *site)
{
	struct op_go_reader *reader = &table->reader;
	const uint64_t calls = inlined_calls_of(table, function);
	const uint64_t numbers = function->arrays + UINT64_C(4) * INLINED_CALL_VALUES;
	uint32_t number;

	if (!calls || !value_at(table, function, op_go_read_u32(reader, numbers), address, &number))
		return false;
	/* In both layouts of a call, the site's offset follows the offset of the callee's name. */
	const uint64_t fields = table->module.format == OP_GO_1_20 ?
					calls + UINT64_C(16) * number + 4 :
					calls + UINT64_C(20) * number + 12;

	*site = function->start + op_go_read_u32(reader, fields + 4);
	return read_name(table, op_go_read_u32(reader, fields), name, size);
}
