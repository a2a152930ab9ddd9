// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * LLVM's sample profile, for clang -fprofile-sample-use. It knows code by function and line, so one
 * file serves a program and its libraries, and the samples of several builds add up.
 */
#include "libimage/elf/elf_file.h"
#include "libutil/text.h"
#include "opexport/formats/formats.h"
#include "opexport/formats/llvm_counts.h"

#define BUILD_HINT \
	"Build it with clang -gline-tables-only -fdebug-info-for-profiling, and record again."

/* What is left out gets a message of its own if it is this share of the samples, in percent. */
enum { NOTABLE_PERCENT = 5 };

/* The state while one binary's functions are added to the records. */
struct binary_reader {
	const struct op_notices *notices;
	struct binary_label label;
	struct sampled_code file;
	struct llvm_targets targets;
	struct op_lines *lines;
	struct op_block_reader *blocks;
	struct op_dict namesakes; /* maps a function's name to the hash of its declaration */
	const char *shared_name; /* one that different functions have, or NULL */
	const char *other_compiler; /* the last that was seen, or NULL */
	bool has_discriminators;
	uint64_t used, undescribed, of_other_compilers; /* these count samples */

	/* These hold the current function. */
	op_block_instructions code;
	struct op_function_source source;
};

static void binary_reader_deinit(struct binary_reader *reader)
{
	op_function_source_deinit(&reader->source);
	op_array_deinit(&reader->code);
	op_dict_deinit(&reader->namesakes);
	llvm_targets_deinit(&reader->targets);
	op_block_reader_close(reader->blocks);
	op_lines_close(reader->lines);
	sampled_code_deinit(&reader->file);
}

static bool is_notable(uint64_t part, uint64_t whole)
{
	return part && part >= whole / 100 * NOTABLE_PERCENT;
}

/* Two of clang's options give discriminators another meaning. Return the one that was used. */
static const char *other_encoding(const struct op_code_view *view)
{
	if (op_elf_section_named(op_binary_elf(view->binary), ".pseudo_probe_desc"))
		return "-fpseudo-probe-for-profiling";
	for (size_t i = 0; i < view->symbols.len; i++) {
		if (!strcmp(view->symbols.items[i].name, "__llvm_fs_discriminator__"))
			return "-enable-fs-discriminator";
	}
	return NULL;
}

static int open_binary(const struct export_job *job, const struct sampled_binary *binary,
		       struct op_error *err, struct binary_reader *reader)
{
	const struct op_found_image *found = &reader->file.found;

	OP_TRY(sampled_code_open(job, binary, err, &reader->file));
	if (found->debug_only)
		return op_hint(err,
			       op_fail(err, ENOENT,
				       "only the debug file of %s was found, and not its code",
				       reader->label.text),
			       "Point --root or --image-path at that build.");
	const char *option = other_encoding(&reader->file.view);

	if (option)
		return op_hint(err,
			       op_fail(err, ENOTSUP, "%s was built with %s, which is not supported",
				       reader->label.text, option),
			       "Build it without that option, and record again.");
	OP_TRY(op_lines_open(found->binary, found->root, err, &reader->lines));
	const struct op_error *problem = op_lines_problem(reader->lines);

	if (problem)
		op_notify(reader->notices, problem->hint, "%s", problem->message);
	return op_block_reader_open(&reader->file.view, err, &reader->blocks);
}

static int read_function(struct binary_reader *reader, const struct op_code_mark *symbol,
			 struct op_error *err)
{
	OP_TRY(op_block_reader_read(reader->blocks, symbol, err, &reader->code));
	OP_AUTO_FREE uint64_t *addresses = calloc(reader->code.len + 1, sizeof(*addresses));

	if (!addresses)
		return op_fail_memory(err);
	for (size_t i = 0; i < reader->code.len; i++)
		addresses[i] = reader->code.items[i].address;
	return op_function_source_read(reader->lines, addresses, reader->code.len, err,
				       &reader->source);
}

static bool note_name(struct binary_reader *reader)
{
	const char *name = reader->source.scopes.items[0].function;
	bool added;
	uint32_t *namesake = op_dict_add(&reader->namesakes, name, strlen(name), &added);

	if (!namesake)
		return false;
	if (!added && *namesake != reader->source.namesake)
		reader->shared_name = name;
	*namesake = reader->source.namesake;
	return true;
}

static int add_function(struct binary_reader *reader, const struct sampled_function *samples,
			struct op_error *err)
{
	const struct op_function_source *source = &reader->source;
	const struct llvm_function function = { samples, &reader->code, source };

	if (samples->symbol)
		OP_TRY(read_function(reader, samples->symbol, err));
	const bool has_source = samples->symbol && source->scopes.len;

	/* Another compiler numbers the blocks of a line in its own way. */
	if (has_source && !strstr(source->producer, "clang") && !strstr(source->producer, "LLVM")) {
		reader->other_compiler = source->producer;
		op_increase(&reader->of_other_compilers, samples->samples);
		return 0;
	}
	if (!has_source || !llvm_scope_is_usable(&source->scopes.items[0])) {
		op_increase(&reader->undescribed, samples->samples);
		return 0;
	}
	if (!note_name(reader))
		return op_fail_memory(err);
	if (!reader->has_discriminators)
		reader->has_discriminators =
			op_unit_has_discriminators(reader->lines, source->entry);
	op_increase(&reader->used, samples->samples);
	return llvm_count_function(&function, err, &reader->targets);
}

static int explain_unusable(const struct binary_reader *reader, struct op_error *err)
{
	if (reader->of_other_compilers > reader->undescribed) {
		/* GCC lists its options after its name. */
		const char *name = reader->other_compiler;
		const char *end = strstr(name, " -") ?: name + strlen(name);

		return op_hint(err,
			       op_fail(err, ENODATA, "%s was not built by clang, but by %.*s",
				       reader->label.text, (int)(end - name), name),
			       BUILD_HINT);
	}
	return op_hint(
		err,
		op_fail(err, ENODATA,
			"%s lacks the debug information that a compiler's profile needs",
			reader->label.text),
		BUILD_HINT
		" If it was stripped or its DWARF was split off, point --image-path at the whole build.");
}

static void warn_of_gaps(const struct binary_reader *reader, const struct sampled_binary *binary)
{
	const uint64_t left_out = binary->samples - reader->used;

	if (is_notable(left_out, binary->samples))
		op_notify(
			reader->notices, NULL,
			"%s of the %s samples in %s are left out: clang did not build their code with -fdebug-info-for-profiling",
			op_format_count(left_out).text, op_format_count(binary->samples).text,
			reader->label.text);
	if (!reader->has_discriminators)
		op_notify(reader->notices, "Add -fdebug-info-for-profiling, and record again.",
			  "%s has no discriminators, so the branches within a line look alike",
			  reader->label.text);
	if (reader->shared_name)
		op_notify(reader->notices, "Add -funique-internal-linkage-names to both builds.",
			  "%s has several functions called %s, and their counts are mixed",
			  reader->label.text, reader->shared_name);
}

/* Add @binary to @records, and set *@ret to how many of its samples were used. */
static int add_binary(const struct export_job *job, const struct sampled_binary *binary,
		      struct llvm_records *records, struct op_error *err, uint64_t *ret)
{
	OP_AUTO(binary_reader_deinit)
	struct binary_reader reader = { .targets = { .file = &reader.file, .records = records },
					.notices = job->options->profile.notices,
					.label = sampled_binary_label(binary),
					.namesakes.value_size = sizeof(uint32_t) };

	OP_TRY(open_binary(job, binary, err, &reader));
	for (struct sampled_function function; sampled_code_next(&reader.file, &function);)
		OP_TRY(add_function(&reader, &function, err));
	if (!reader.used)
		return explain_unusable(&reader, err);
	OP_TRY(llvm_targets_add_indirect(&reader.targets, err));
	warn_of_gaps(&reader, binary);
	*ret = reader.used;
	return 0;
}

/* With these results nothing of a binary was added, so the export can go on without it. */
static bool is_unusable(int result)
{
	return result == -ENOENT || result == -ENODATA || result == -ENOTSUP || result == -ENOEXEC;
}

struct outcome {
	int result;
	struct op_error error;
	uint64_t used;
};

static void report_outcomes(const struct export_job *job, const sampled_binaries *binaries,
			    const struct outcome *outcomes, uint64_t used)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer labels = { 0 };
	const struct op_notices *notices = job->options->profile.notices;
	const uint64_t total = job->event->total.count;

	for (size_t i = 0; i < binaries->len; i++) {
		const struct sampled_binary *binary = &binaries->items[i];
		const struct op_error *error = &outcomes[i].error;

		/* An unusable library is most often the system's, so it gets no advice. */
		if (outcomes[i].used)
			op_buffer_printf(&labels, "%s%s", labels.len ? ", " : "",
					 sampled_binary_label(binary).text);
		else if (binary->is_program || is_notable(binary->samples, total))
			op_notify(notices, binary->is_program ? error->hint : NULL,
				  "%s samples are left out: %s",
				  op_format_count(binary->samples).text, error->message);
	}
	op_notify(notices, NULL, "the profile holds %s of %s samples, from %s",
		  op_format_count(used).text, op_format_count(total).text, op_buffer_text(&labels));
}

static int write_llvm_profile(struct export_job *job, struct op_error *err)
{
	OP_AUTO(sampled_binaries_deinit) sampled_binaries binaries = { 0 };
	OP_AUTO(llvm_records_deinit) struct llvm_records records = { 0 };
	uint64_t used = 0;

	OP_TRY(sampled_binaries_list(job, err, &binaries));
	OP_AUTO_FREE struct outcome *outcomes = calloc(binaries.len, sizeof(*outcomes));

	if (!outcomes)
		return op_fail_memory(err);
	for (size_t i = 0; i < binaries.len; i++) {
		struct outcome *outcome = &outcomes[i];

		outcome->result = add_binary(job, &binaries.items[i], &records, &outcome->error,
					     &outcome->used);
		if (outcome->result < 0 && !is_unusable(outcome->result)) {
			*err = outcome->error;
			return outcome->result;
		}
		op_increase(&used, outcome->used);
	}
	if (!used) {
		*err = outcomes[0].error;
		return outcomes[0].result;
	}
	report_outcomes(job, &binaries, outcomes, used);
	warn_of_weak_profile(job, used);
	return llvm_records_write(&records, err, &job->out);
}

/* formats.h declares this. */
const struct format llvm_profile_format = { .name = "llvm-profile",
					    .suffixes = (const char *const[]){ ".afdo", NULL },
					    .has_no_roots = true,
					    .one_event = true,
					    .addresses = true,
					    .write = write_llvm_profile };
