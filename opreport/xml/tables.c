// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the tables that end --xml: each function's name, addresses and machine code. xml.h
 * declares its functions.
 */
#include <fcntl.h>
#include <inttypes.h>

#include "libimage/symbols/names.h"
#include "libprofile/model/binaries.h"
#include "opreport/xml/xml.h"

enum { MAX_CODE_BYTES = 1 << 20 };

struct xml_symbol *xml_open_symbol(struct xml *xml, const struct op_row *row)
{
	const void *identity[] = { row->image_ref,
				   row->inlined ? (const void *)row->name : row->function };
	bool added;
	struct xml_symbol *symbol = op_dict_add(&xml->symbols, identity, sizeof(identity), &added);

	if (!symbol) {
		xml->text->failed = true;
		return NULL;
	}
	if (added)
		symbol->row = row;
	op_buffer_printf(xml->text, "<symbol idref=\"%" PRIu32 "\"",
			 op_dict_entry_of(symbol)->index);
	return symbol;
}

static void print_address(struct op_buffer *text, const char *name, uint64_t address)
{
	op_buffer_printf(text, " %s=\"%0*" PRIx64 "\"", name, address > UINT32_MAX ? 16 : 8,
			 address);
}

/*
 * Write the attributes for @source. The file is left out if it equals @implied, which the reader
 * knows already.
 */
static void print_source(const struct xml *xml, struct op_buffer *text,
			 struct op_source_line source, const char *implied)
{
	if (!xml->report->options->debug_info || !source.file)
		return;
	if (!implied || strcmp(source.file, implied) != 0)
		xml_attribute(text, "file", source.file);
	op_buffer_printf(text, " line=\"%" PRIu32 "\"", source.line);
}

static void add_detail(struct xml *xml, struct xml_symbol *symbol, const struct op_row *detail,
		       const struct op_class *thread)
{
	struct op_buffer *text = &symbol->details;
	bool opened = false;

	for (const struct op_cell *cell = detail->cells; cell; cell = cell->next) {
		const char *const *labels =
			xml->report->profile->classes.items[cell->class_index].labels;

		if (labels[OP_AXIS_TGID] != thread->labels[OP_AXIS_TGID] ||
		    labels[OP_AXIS_TID] != thread->labels[OP_AXIS_TID])
			continue;
		if (!opened) {
			op_buffer_printf(text, "<detaildata id=\"%zu\"", symbol->detail_count++);
			print_address(text, "vmaoffset", detail->address);
			print_source(xml, text, detail->source, symbol->row->source.file);
			op_buffer_printf(text, ">\n");
			opened = true;
		}
		xml_count(xml, text, xml->class_numbers.items[cell->class_index],
			  cell->tally.count);
	}
	if (opened)
		op_buffer_printf(text, "</detaildata>\n");
}

void xml_add_details(struct xml *xml, struct xml_symbol *symbol, const struct op_row *row,
		     const struct op_class *thread)
{
	size_t first = symbol->detail_count;

	for (size_t i = 0; i < row->children.len; i++)
		add_detail(xml, symbol, row->children.items[i], thread);
	if (symbol->detail_count > first)
		op_buffer_printf(xml->text, " detaillo=\"%zu\" detailhi=\"%zu\"", first,
				 symbol->detail_count - 1);
	xml->text->failed |= symbol->details.failed;
}

static void print_symbol_table(struct xml *xml)
{
	op_buffer_printf(xml->text, "<symboltable>\n");
	for (size_t i = 0; i < op_dict_len(&xml->symbols) && op_output_continue(&xml->report->out);
	     i++) {
		const struct xml_symbol *symbol = op_dict_at(&xml->symbols, i);

		op_buffer_printf(xml->text, "<symboldata id=\"%zu\"", i);
		xml_attribute(xml->text, "name", op_row_symbol(symbol->row));
		if (symbol->row->inlined)
			xml_attribute(xml->text, "inlined", "true");
		print_source(xml, xml->text, symbol->row->source, NULL);
		print_address(xml->text, "startingaddr", symbol->row->address);
		op_buffer_printf(xml->text, "/>\n");
	}
	op_buffer_printf(xml->text, "</symboltable>\n");
}

static void print_detail_table(struct xml *xml)
{
	op_buffer_printf(xml->text, "<detailtable>\n");
	for (size_t i = 0; i < op_dict_len(&xml->symbols) && op_output_continue(&xml->report->out);
	     i++) {
		const struct xml_symbol *symbol = op_dict_at(&xml->symbols, i);

		if (!symbol->detail_count)
			continue;
		op_buffer_printf(xml->text, "<symboldetails id=\"%zu\">\n", i);
		op_buffer_add(xml->text, symbol->details.data, symbol->details.len);
		op_buffer_printf(xml->text, "</symboldetails>\n");
	}
	op_buffer_printf(xml->text, "</detailtable>\n");
}

/*
 * The most recently opened binary. It is kept open because the symbols of one image mostly follow
 * each other.
 */
struct code_source {
	const struct op_profile_image *image;
	struct op_found_image found;
	int fd; /* -1 if there is no binary with code */
	struct op_buffer code;
};

static void code_source_deinit(struct code_source *source)
{
	op_found_image_deinit(&source->found);
	op_close_at(&source->fd);
	op_buffer_deinit(&source->code);
}

static void open_image(struct code_source *source, struct op_finder *finder,
		       const struct op_profile_image *image)
{
	code_source_deinit(source);
	*source = (struct code_source){ .image = image, .fd = -1 };
	if (op_image_may_have_file(image) &&
	    op_image_find(finder, image, NULL, &source->found) == 0 &&
	    source->found.status == OP_FIND_FOUND && !source->found.debug_only)
		source->fd = fcntl(op_binary_fd(source->found.binary, false), F_DUPFD_CLOEXEC, 0);
}

/* Read the machine code of @function, or return NULL. The bytes are valid until the next call. */
static const uint8_t *read_code(struct code_source *source, const struct op_function *function)
{
	const struct op_found_image *found = &source->found;
	uint64_t address, offset;

	if (source->fd < 0 || !function->size || function->size > MAX_CODE_BYTES ||
	    !op_binary_key_address(found->binary, source->image->about.kind, found->root,
				   function->start, &address) ||
	    !op_binary_address_key(found->binary, address, &offset))
		return NULL;

	size_t size = (size_t)function->size;
	uint8_t *code = op_buffer_reserve(&source->code, size);

	return code && pread(source->fd, code, size, (off_t)offset) == (ssize_t)size ? code : NULL;
}

static void print_bytes_table(struct xml *xml)
{
	OP_AUTO(code_source_deinit) struct code_source source = { .fd = -1 };
	bool opened = false;

	for (size_t i = 0; i < op_dict_len(&xml->symbols) && op_output_continue(&xml->report->out);
	     i++) {
		const struct xml_symbol *symbol = op_dict_at(&xml->symbols, i);
		const struct op_row *row = symbol->row;

		if (!row->function)
			continue;
		if (row->image_ref->image != source.image)
			open_image(&source, xml->report->options->shared.profile.finder,
				   row->image_ref->image);
		const uint8_t *code = read_code(&source, row->function);

		if (!code)
			continue;
		op_buffer_printf(xml->text, "%s<bytes id=\"%zu\">", opened ? "" : "<bytestable>\n",
				 i);
		for (size_t byte = 0; byte < row->function->size; byte++)
			op_buffer_printf(xml->text, "%02X", code[byte]);
		op_buffer_printf(xml->text, "</bytes>\n");
		opened = true;
	}
	if (opened)
		op_buffer_printf(xml->text, "</bytestable>\n");
}

void xml_print_tables(struct xml *xml)
{
	print_symbol_table(xml);
	if (!xml->report->options->details)
		return;
	print_detail_table(xml);
	print_bytes_table(xml);
}
