// SPDX-License-Identifier: GPL-2.0-or-later
/* llvm-bolt's profile without branch records: one binary's samples, by symbol and offset. */
#include <inttypes.h>

#include "libimage/debug_file.h"
#include "libimage/elf/elf_file.h"
#include "libutil/text.h"
#include "opexport/formats/formats.h"
#include "opexport/formats/sampled_binaries.h"

struct chosen_build {
	const struct sampled_binary *binary;
	struct sampled_code code;
};

static void chosen_build_deinit(struct chosen_build *chosen)
{
	sampled_code_deinit(&chosen->code);
}

static int refuse_second(const struct sampled_binary *first, const struct sampled_binary *second,
			 struct op_error *err)
{
	return op_hint(
		err,
		op_fail(err, EINVAL,
			"a profile for BOLT is for one build, but %s and %s have samples",
			sampled_binary_label(first).text, sampled_binary_label(second).text),
		sampled_binaries_are_namesakes(first, second) &&
				!strcmp(first->image_ref->path, second->image_ref->path) ?
			"Select when or where one of them ran, with since:, until: or host:." :
			"Add the path of one of them to the command.");
}

/* Choose the program, or else the only library. Of its builds, just one may be at hand. */
static int choose_build(const struct export_job *job, const sampled_binaries *binaries,
			struct op_error *err, struct chosen_build *chosen)
{
	const struct sampled_binary *first = &binaries->items[0];
	struct op_error missing = { 0 };

	for (size_t i = 0; i < binaries->len; i++) {
		OP_AUTO(sampled_code_deinit) struct sampled_code code = { 0 };
		const struct sampled_binary *binary = &binaries->items[i];

		if (binary->is_program != first->is_program)
			break;
		if (!sampled_binaries_are_namesakes(first, binary))
			return refuse_second(first, binary, err);
		const int result = sampled_code_open(job, binary, err, &code);

		if (result == -ENOENT) {
			if (binary == first)
				missing = *err;
			continue;
		}
		OP_TRY(result);
		if (chosen->binary)
			return refuse_second(chosen->binary, binary, err);
		*chosen = (struct chosen_build){ binary, code };
		code = (struct sampled_code){ 0 };
	}
	if (chosen->binary)
		return 0;
	*err = missing;
	return -ENOENT;
}

static int check_build(const struct export_job *job, const struct chosen_build *chosen,
		       struct op_error *err)
{
	const struct op_found_image *found = &chosen->code.found;
	const struct op_elf *elf = op_binary_elf(found->binary);
	const struct binary_label label = sampled_binary_label(chosen->binary);

	if (op_elf_section_named(elf, ".note.bolt_info"))
		return op_hint(err,
			       op_fail(err, EINVAL, "BOLT has already rewritten %s", label.text),
			       "Profile the binary as the linker made it.");
	/* What llvm-bolt is given is the build before it was stripped. */
	if (!op_binary_has_symbols(found->binary))
		elf = op_binary_debug_file(found->binary, found->root);
	if (!elf || !op_elf_section_of_type(elf, SHT_SYMTAB))
		return op_hint(
			err,
			op_fail(err, ENODATA, "%s has no symbol table, which BOLT needs",
				label.text),
			"Point --image-path at that build as it was before it was stripped.");
	if (!found->debug_only && !op_elf_is_debug_only(elf) &&
	    !op_elf_section_named(elf, ".rela.text"))
		op_notify(job->options->profile.notices, "Link it with -Wl,-q, and record again.",
			  "%s has no relocations, so BOLT cannot reorder its functions",
			  label.text);
	return 0;
}

/* BOLT calls a local symbol NAME/N, where N counts the local symbols of that name by address. */
static bool number_local_symbols(const op_code_marks *symbols, uint32_t *numbers)
{
	OP_AUTO(op_dict_deinit) struct op_dict counts = { .value_size = sizeof(uint32_t) };

	for (size_t i = 0; i < symbols->len; i++) {
		const struct op_code_mark *symbol = &symbols->items[i];

		if (symbol->binding != STB_LOCAL)
			continue;
		uint32_t *count = op_dict_add(&counts, symbol->name, strlen(symbol->name), NULL);

		if (!count)
			return false;
		numbers[i] = ++*count;
	}
	return true;
}

static void write_function(struct op_buffer *out, const struct sampled_function *function,
			   uint32_t number)
{
	for (size_t i = 0; i < function->len; i++) {
		op_buffer_printf(out, "1 ");
		for (const char *at = function->symbol->name; *at; at++) {
			if (*at == ' ' || *at == '\\')
				op_buffer_add(out, "\\", 1);
			op_buffer_add(out, at, 1);
		}
		if (number)
			op_buffer_printf(out, "/%" PRIu32, number);
		op_buffer_printf(out, " %" PRIx64 " %" PRIu64 "\n",
				 function->entries[i].key - function->symbol->address,
				 function->entries[i].count);
	}
}

static int write_functions(struct export_job *job, struct sampled_code *code, struct op_error *err,
			   uint64_t *samples)
{
	const op_code_marks *symbols = &code->view.symbols;
	OP_AUTO_FREE uint32_t *numbers = calloc(symbols->len + 1, sizeof(*numbers));

	if (!numbers || !number_local_symbols(symbols, numbers))
		return op_fail_memory(err);
	/*
	 * BOLT divides a block's samples by its length only for an event called cycles or
	 * instructions. The timer's samples need that just as much.
	 */
	op_output_add(&job->out, "no_lbr cycles:\n");
	for (struct sampled_function function; sampled_code_next(code, &function);) {
		if (!function.symbol || strchr(function.symbol->name, '\n'))
			continue;
		write_function(&job->out.text, &function,
			       numbers[function.symbol - symbols->items]);
		op_increase(samples, function.samples);
		op_output_continue(&job->out);
	}
	return 0;
}

static int write_bolt(struct export_job *job, struct op_error *err)
{
	OP_AUTO(sampled_binaries_deinit) sampled_binaries binaries = { 0 };
	OP_AUTO(chosen_build_deinit) struct chosen_build chosen = { 0 };
	uint64_t samples = 0;

	OP_TRY(sampled_binaries_list(job, err, &binaries));
	OP_TRY(choose_build(job, &binaries, err, &chosen));
	OP_TRY(check_build(job, &chosen, err));
	OP_TRY(write_functions(job, &chosen.code, err, &samples));
	const struct binary_label label = sampled_binary_label(chosen.binary);

	if (!samples)
		return op_fail(err, ENODATA, "no sample is in a function of %s", label.text);
	if (samples < job->event->total.count)
		op_notify(job->options->profile.notices, NULL,
			  "%s of %s samples are left out: they are outside the functions of %s",
			  op_format_count(job->event->total.count - samples).text,
			  op_format_count(job->event->total.count).text, label.text);
	warn_of_weak_profile(job, samples);
	return 0;
}

/* formats.h declares this. */
const struct format bolt_format = { .name = "bolt",
				    .suffixes = (const char *const[]){ ".fdata", NULL },
				    .has_no_roots = true,
				    .one_event = true,
				    .addresses = true,
				    .write = write_bolt };
