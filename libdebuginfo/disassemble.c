// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/disassemble.h"

#include <ctype.h>
#include <dis-asm.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>

#include "libutil/escape.h"
#include "libutil/file.h"

enum { MAX_INSTRUCTION_SIZE = 32, WINDOW_SIZE = 4096, WINDOW_LOOKBACK = 64 };

struct op_disassembler {
	struct op_code_view *view;
	const struct op_disassembly_options *options;
	bfd *file;
	disassembler_ftype decode;
	disassemble_info info;
	bool info_ready;

	struct op_code_section section;
	uint8_t window[WINDOW_SIZE]; /* the bytes that `info.buffer` points to */
	struct op_buffer text, bytes, dialect;
	/* The current instruction's relocation, until its name has been printed. */
	const struct op_code_mark *relocation;
	uint64_t operand_address; /* the last that the current instruction has printed */
};

/* ---- libbfd reads the binary that was identified, not whatever its path names now ---- */

/*
 * libbfd gets a descriptor, because reading through callbacks would have us fill its struct stat.
 * On 32-bit systems, the layout of that depends on the size of time_t that it was built with.
 */
static int open_descriptor(const struct op_binary *binary)
{
	size_t len;
	const void *memory = op_binary_memory(binary, &len);
	OP_AUTO_CLOSE int fd =
		memory ? op_open_scratch() : fcntl(op_binary_fd(binary, false), F_DUPFD_CLOEXEC, 0);

	if (fd < 0 || (memory && op_write_all(fd, memory, len) < 0))
		return -1;
	/* libbfd assumes that it starts at offset 0. Our own reads do not use the offset. */
	return lseek(fd, 0, SEEK_SET) < 0 ? -1 : op_take_fd(&fd);
}

static void ignore_message(const char *format OP_UNUSED, va_list arguments OP_UNUSED)
{
}

static bool open_file(struct op_disassembler *self, const char *target, const char **candidate)
{
	char **matching = NULL;

	if (self->file)
		bfd_close(OP_TAKE(self->file));
	const int fd = open_descriptor(self->view->binary);

	if (fd < 0) {
		bfd_set_error(bfd_error_system_call);
		return false;
	}
	/* libbfd closes the descriptor, even when this fails. */
	self->file = bfd_fopen(op_binary_image(self->view->binary)->name, target, "rb", fd);
	if (!self->file)
		return false;
	if (bfd_check_format_matches(self->file, bfd_object, &matching))
		return true;
	if (bfd_get_error() == bfd_error_file_ambiguously_recognized) {
		*candidate = matching[0];
		free(matching);
	}
	return false;
}

static bool add_plt_names(struct op_disassembler *self)
{
	long size = bfd_get_dynamic_symtab_upper_bound(self->file);
	OP_AUTO_FREE asymbol **dynamic = size > 0 ? malloc((size_t)size) : NULL;
	OP_AUTO_FREE asymbol *stubs = NULL;
	long count = dynamic ? bfd_canonicalize_dynamic_symtab(self->file, dynamic) : 0;

	if (count > 0)
		count = bfd_get_synthetic_symtab(self->file, 0, NULL, count, dynamic, &stubs);
	for (long i = 0; i < count; i++) {
		struct op_code_mark mark = {
			.address = bfd_asymbol_value(&stubs[i]),
			.size = 1,
			.name = op_arena_strdup(&self->view->arena, stubs[i].name),
		};

		if (!mark.name || !op_array_push(&self->view->symbols, mark))
			return false;
	}
	op_code_marks_sort(&self->view->symbols);
	return true;
}

/* ---- What libopcodes calls ---- */

static __attribute__((format(printf, 2, 0))) int add_text(struct op_disassembler *self,
							  const char *format, va_list arguments)
{
	char piece[256];
	int len = vsnprintf(piece, sizeof(piece), format, arguments);

	op_buffer_add(&self->text, piece, len > 0 ? strlen(piece) : 0);
	return len;
}

static OP_PRINTF(2) int print_plain(void *self, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int len = add_text(self, format, arguments);

	va_end(arguments);
	return len;
}

#ifdef HAVE_STRUCT_DISASSEMBLE_INFO_FPRINTF_STYLED_FUNC
static OP_PRINTF(3) int print_styled(void *self, enum disassembler_style style OP_UNUSED,
				     const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int len = add_text(self, format, arguments);

	va_end(arguments);
	return len;
}
#endif

static void add_name(struct op_disassembler *self, const char *name, uint64_t offset)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };

	op_buffer_printf(&self->text, "<");
	op_escape_text(&self->text, op_demangle(name, self->options->demangle, &arena));
	if (offset)
		op_buffer_printf(&self->text, "+0x%" PRIx64, offset);
	op_buffer_printf(&self->text, ">");
}

static void print_address(bfd_vma target, disassemble_info *info)
{
	struct op_disassembler *self = info->stream;
	uint64_t address = bfd_get_arch_size(self->file) == 32 ? (uint32_t)target : target;
	const struct op_code_mark *symbol = op_code_view_symbol(self->view, address);

	/*
	 * In a module file a relocated operand is only a placeholder, so print the relocation's
	 * symbol instead of the address.
	 */
	if (self->relocation) {
		add_name(self, OP_TAKE(self->relocation)->name, 0);
		return;
	}
	self->operand_address = address;
	op_buffer_printf(&self->text, "%" PRIx64 "%s", address, symbol ? " " : "");
	if (symbol)
		add_name(self, symbol->name, address - symbol->address);
}

static void ignore_memory_error(int status OP_UNUSED, bfd_vma address OP_UNUSED,
				disassemble_info *info OP_UNUSED)
{
}

/* ---- Opening ---- */

bool op_disassembler_knows(const char *option)
{
	OP_AUTO_FREE char *usage = NULL;
	size_t size, len = strcspn(option, "=");
	FILE *stream = open_memstream(&usage, &size);

	if (!stream)
		return false;
	disassembler_usage(stream);
	fclose(stream);
	/* In libopcodes' usage text, an option's name is indented or follows a comma. */
	for (size_t at = 2; len && at + len < size; at++) {
		if (usage[at - 1] == ' ' && strchr(" ,\n", usage[at - 2]) &&
		    !strncmp(usage + at, option, len) && strchr(" ,=\n", usage[at + len]))
			return true;
	}
	return false;
}

static void prepare_info(struct op_disassembler *self)
{
	disassemble_info *info = &self->info;

#ifdef HAVE_STRUCT_DISASSEMBLE_INFO_FPRINTF_STYLED_FUNC
	init_disassemble_info(info, self, print_plain, print_styled);
#else
	init_disassemble_info(info, self, print_plain);
#endif
	info->print_address_func = print_address;
	info->memory_error_func = ignore_memory_error;
	info->flavour = bfd_get_flavour(self->file);
	info->arch = bfd_get_arch(self->file);
	info->mach = bfd_get_mach(self->file);
	info->endian = bfd_big_endian(self->file) ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
	info->endian_code = info->display_endian = info->endian;
	info->disassembler_options = self->options->dialect;
	info->buffer = self->window;
	disassemble_init_for_target(info);
	self->info_ready = true;
}

OP_DEFINE_CLEANUP(struct op_disassembler, op_disassembler_close)

int op_disassembler_open(struct op_code_view *view, const struct op_disassembly_options *options,
			 struct op_error *err, struct op_disassembler **ret)
{
	OP_AUTO(op_disassembler_close_at) struct op_disassembler *self = calloc(1, sizeof(*self));
	const struct op_image *image = op_binary_image(view->binary);
	const char *candidate = NULL;

	if (!self)
		return op_fail_memory(err);
	self->view = view;
	self->options = options;
	bfd_init();
	bfd_set_error_handler(ignore_message);
	/*
	 * If several BFD targets match the file, any will do: they differ in their operating
	 * system, not in their instructions.
	 */
	if (!open_file(self, NULL, &candidate) &&
	    !(candidate && open_file(self, candidate, &candidate)))
		return op_fail(err, ENOEXEC, "cannot disassemble %s: %s", image->name,
			       bfd_errmsg(bfd_get_error()));
	self->decode = disassembler(bfd_get_arch(self->file), bfd_big_endian(self->file),
				    bfd_get_mach(self->file), self->file);
	if (!self->decode)
		return op_hint(
			err,
			op_fail(err, ENOTSUP,
				"cannot disassemble %s: this libopcodes lacks ELF machine %u",
				image->name, image->machine),
			"Install binutils-multiarch-dev, and build opsample from source.");
	if (!add_plt_names(self))
		return op_fail_memory(err);
	prepare_info(self);
	*ret = OP_TAKE(self);
	return 0;
}

void op_disassembler_close(struct op_disassembler *self)
{
	if (!self)
		return;
	if (self->info_ready)
		disassemble_free_target(&self->info);
	if (self->file)
		bfd_close(self->file);
	op_buffer_deinit(&self->text);
	op_buffer_deinit(&self->bytes);
	op_buffer_deinit(&self->dialect);
	free(self);
}

const char *op_disassembler_format(const struct op_disassembler *self)
{
	return bfd_get_target(self->file);
}

/* ---- Decoding ---- */

/*
 * Load the bytes around @address for libopcodes. The window starts a little before @address, since
 * the Thumb decoder looks back for the start of an IT block.
 */
static int move_window(struct op_disassembler *self, const struct op_code_section *section,
		       uint64_t address, struct op_error *err)
{
	disassemble_info *info = &self->info;
	uint64_t needed = OP_MIN(section->end - address, (uint64_t)MAX_INSTRUCTION_SIZE);
	uint64_t start = address - OP_MIN(address - section->start, (uint64_t)WINDOW_LOOKBACK);
	size_t len = (size_t)OP_MIN(section->end - start, (uint64_t)WINDOW_SIZE);

	if (section->offset == self->section.offset && address >= info->buffer_vma &&
	    address + needed <= info->buffer_vma + info->buffer_length)
		return 0;
	info->buffer_length = 0;
	OP_TRY(op_code_view_read(self->view, section->offset + start - section->start, len, err,
				 self->window));
	self->section = *section;
	info->section = bfd_get_section_by_name(self->file, section->name);
	info->buffer_vma = start;
	info->buffer_length = len;
	return 0;
}

static int decode_code(struct op_disassembler *self, uint64_t address, enum op_code_mode mode)
{
	/* The user's options go last in the list, so that they override the mode chosen here. */
	if (self->info.arch == bfd_arch_arm) {
		self->dialect.len = 0;
		op_buffer_printf(&self->dialect, "%sforce-thumb%s%s",
				 mode == OP_MODE_THUMB ? "" : "no-",
				 self->options->dialect ? "," : "", self->options->dialect ?: "");
		self->info.disassembler_options = op_buffer_text(&self->dialect);
	}
	self->text.len = 0;
	self->info.bytes_per_chunk = 0;
	return self->decode(address, &self->info);
}

static uint64_t number_at(const struct op_disassembler *self, uint64_t address, size_t size,
			  enum bfd_endian order)
{
	return bfd_get_bits(self->window + (address - self->info.buffer_vma), (int)size * 8,
			    order == BFD_ENDIAN_BIG);
}

static size_t decode_data(struct op_disassembler *self, uint64_t address, uint64_t room)
{
	static const char *const directives[] = { [1] = "byte", [2] = "short", [4] = "word" };
	size_t size = 4;

	while (size > 1 && (size > room || address % size))
		size /= 2;
	self->text.len = 0;
	op_buffer_printf(&self->text, ".%s\t0x%0*" PRIx64, directives[size], (int)size * 2,
			 number_at(self, address, size, self->info.endian));
	self->info.bytes_per_chunk = (int)size;
	self->info.display_endian = self->info.endian;
	return size;
}

static void format_bytes(struct op_disassembler *self, uint64_t address, size_t size)
{
	size_t chunk = (size_t)self->info.bytes_per_chunk;

	if (!chunk || chunk > 8 || size % chunk)
		chunk = 1;
	self->bytes.len = 0;
	for (size_t at = 0; at < size; at += chunk)
		op_buffer_printf(&self->bytes, "%s%0*" PRIx64, at ? " " : "", (int)chunk * 2,
				 number_at(self, address + at, chunk, self->info.display_endian));
}

int op_disassemble(struct op_disassembler *self, const struct op_code_section *section,
		   uint64_t address, struct op_error *err, struct op_instruction *ret)
{
	enum op_code_mode mode = op_code_view_mode(self->view, address);
	uint64_t room = OP_MIN(section->end - address, (uint64_t)MAX_INSTRUCTION_SIZE);

	OP_TRY(move_window(self, section, address, err));
	self->operand_address = 0;
	int decoded = mode == OP_MODE_DATA ? 0 : decode_code(self, address, mode);
	bool is_code = decoded > 0 && (uint64_t)decoded <= room;

	room = OP_MIN(room, op_code_mark_after(&self->view->modes, address) - address);
	size_t size = is_code ? (size_t)decoded : decode_data(self, address, room);
	const struct op_code_mark *relocation =
		op_code_mark_before(&self->view->relocations, address + size - 1);

	/*
	 * The first decoding gave the instruction's length. If a relocation lies within it, decode
	 * again to print the relocation's symbol.
	 */
	if (relocation && relocation->address >= address) {
		self->relocation = relocation;
		if (is_code)
			decode_code(self, address, mode);
		if (OP_TAKE(self->relocation)) {
			op_buffer_printf(&self->text, "\t");
			add_name(self, relocation->name, 0);
		}
	}
	while (self->text.len && isspace(self->text.data[self->text.len - 1]))
		self->text.len--;
	format_bytes(self, address, size);
	*ret = (struct op_instruction){ size, op_buffer_text(&self->text),
					op_buffer_text(&self->bytes), self->operand_address };
	return self->text.failed || self->bytes.failed ? op_fail_memory(err) : 0;
}
