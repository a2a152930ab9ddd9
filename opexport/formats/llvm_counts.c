// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The compiler wants to know how often a line ran, but samples tell how long it took. All the
 * instructions of a basic block run equally often, so each gets the block's samples divided by the
 * block's length. Adding up a line's samples instead would make long lines look hot.
 */
#include "opexport/formats/llvm_counts.h"

/* Counts are whole numbers, so they are scaled to keep one sample in a long block above zero. */
enum { COUNT_SCALE = 100 };

/* This marks code that has no line, or whose scope or a scope around that is not usable. */
#define NO_RECORD UINT32_MAX

struct discriminator {
	uint32_t base; /* tells apart the blocks of one line */
	uint32_t duplication; /* how many rounds of an unrolled or vectorised loop one pass does */
};

/*
 * LLVM packs numbers into a discriminator from its low end. A zero is a single set bit. Any other
 * is a clear bit, its five low bits, and a flag that says whether seven higher bits follow.
 */
static uint32_t take_packed_number(uint32_t *bits)
{
	if (*bits & 1) {
		*bits >>= 1;
		return 0;
	}
	uint32_t number = *bits >> 1 & 0x1f;
	const bool is_long = *bits & 0x40;

	*bits >>= 7;
	if (is_long) {
		number |= (*bits & 0x7f) << 5;
		*bits >>= 7;
	}
	return number;
}

static struct discriminator decode_discriminator(uint32_t bits)
{
	const uint32_t base = take_packed_number(&bits);

	return (struct discriminator){ base, take_packed_number(&bits) ?: 1 };
}

static uint64_t multiply_saturating(uint64_t a, uint64_t b)
{
	return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

bool llvm_scope_is_usable(const struct op_source_scope *scope)
{
	return scope->declaration_line && llvm_name_is_valid(scope->function, LLVM_FUNCTION);
}

/* Lines count from the function's first, so that an edit elsewhere leaves its profile valid. */
static struct llvm_record_key key_at(const struct op_source_scope *scope, uint32_t parent,
				     struct op_source_position position)
{
	return (struct llvm_record_key){
		.parent = parent,
		.kind = LLVM_LINE,
		.line_offset = (position.line - scope->declaration_line) & 0xffff,
		.discriminator = decode_discriminator(position.discriminator).base,
	};
}

static void estimate_counts(const struct llvm_function *function, uint64_t *counts)
{
	const op_block_instructions *code = function->code;
	const struct op_entry *entry = function->samples->entries;
	const struct op_entry *const last = entry + function->samples->len;

	for (size_t start = 0, end = 0; start < code->len; start = end) {
		uint64_t samples = 0, length = 0;

		/* Padding at a block's start aligns the target of a jump table, and never runs. */
		do {
			length += length || code->items[end].kind != OP_INSTRUCTION_PADDING;
			end++;
		} while (end < code->len && !code->items[end].starts_block);
		while (entry < last && (end == code->len || entry->key < code->items[end].address))
			op_increase(&samples, entry++->count);
		for (size_t i = start; length && i < end; i++)
			counts[i] = multiply_saturating(samples, COUNT_SCALE) / length ?: !!samples;
	}
}

/* Make a record for each scope, and put its index in @ret. */
static int add_scopes(const struct op_function_source *source, uint64_t entries,
		      struct llvm_records *records, struct op_error *err, uint32_t *ret)
{
	const struct op_source_scope *scopes = source->scopes.items;
	struct llvm_record_key key = { .parent = LLVM_NO_PARENT,
				       .kind = LLVM_FUNCTION,
				       .name = scopes[0].function };

	OP_TRY(llvm_records_add(records, key, entries, err, &ret[0]));
	for (size_t i = 1; i < source->scopes.len; i++) {
		const uint32_t parent = scopes[i].parent;

		ret[i] = NO_RECORD;
		if (ret[parent] == NO_RECORD || !llvm_scope_is_usable(&scopes[i]))
			continue;
		key = key_at(&scopes[parent], ret[parent], scopes[i].call);
		key.kind = LLVM_FUNCTION;
		key.name = scopes[i].function;
		OP_TRY(llvm_records_add(records, key, 0, err, &ret[i]));
	}
	return 0;
}

/* Give each instruction's count to its line, and put the index of that record in @lines. */
static int add_lines(const struct llvm_function *function, const uint32_t *scopes,
		     struct llvm_records *records, struct op_error *err, uint64_t *counts,
		     uint32_t *lines)
{
	const struct op_function_source *source = function->source;

	/* A count of zero is kept too: it tells the compiler that a line is cold, not unknown. */
	for (size_t i = 0; i < function->code->len; i++) {
		const struct op_source_place *place = &source->places.items[i];
		const struct llvm_record_key key = key_at(&source->scopes.items[place->scope],
							  scopes[place->scope], place->position);

		counts[i] = multiply_saturating(
			counts[i], decode_discriminator(place->position.discriminator).duplication);
		lines[i] = NO_RECORD;
		if (function->code->items[i].kind != OP_INSTRUCTION_PADDING &&
		    place->position.line && key.parent != NO_RECORD)
			OP_TRY(llvm_records_add(records, key, counts[i], err, &lines[i]));
	}
	return 0;
}

/*
 * When the compiler merges like calls from several branches, the one that is left has no line. The
 * branches end by preparing its arguments, and so on the lines of the calls. Is instruction @at
 * such an end, for the block that starts with instruction @block?
 */
static bool leads_to_block(const op_block_instructions *code, size_t at, size_t block)
{
	if (code->items[at].kind == OP_INSTRUCTION_BRANCH)
		return code->items[at].target == code->items[block].address;
	return code->items[at].kind != OP_INSTRUCTION_RETURN && at + 1 == block;
}

static int add_calls(const struct llvm_function *function, const uint64_t *counts,
		     const uint32_t *lines, struct op_error *err, struct llvm_targets *targets)
{
	const struct op_code_mark *symbol = function->samples->symbol;
	const op_block_instructions *code = function->code;

	for (size_t i = 0, block = 0; i < code->len; i++) {
		const struct op_block_instruction *call = &code->items[i];

		if (call->starts_block)
			block = i;
		/* A call in a block without samples is still in its callees' stacks. */
		if (!counts[i] && call->kind != OP_INSTRUCTION_CALL)
			continue;
		if (lines[i] != NO_RECORD)
			OP_TRY(llvm_targets_add_site(targets, symbol, call, lines[i], counts[i],
						     err));
		if (lines[i] != NO_RECORD || call->kind != OP_INSTRUCTION_CALL)
			continue;
		for (size_t end = 0; end < code->len; end++) {
			if (!leads_to_block(code, end, block))
				continue;
			/* The jump itself may be on the line of a closing brace. */
			const size_t last = end - (code->items[end].kind == OP_INSTRUCTION_BRANCH &&
						   !code->items[end].starts_block);

			if (lines[last] != NO_RECORD && counts[last])
				OP_TRY(llvm_targets_add_site(targets, symbol, call, lines[last],
							     OP_MIN(counts[i], counts[last]), err));
		}
	}
	return 0;
}

int llvm_count_function(const struct llvm_function *function, struct op_error *err,
			struct llvm_targets *targets)
{
	const struct op_code_mark *symbol = function->samples->symbol;
	const struct op_function_source *source = function->source;
	OP_AUTO_FREE uint64_t *counts = calloc(function->code->len, sizeof(*counts));
	OP_AUTO_FREE uint32_t *lines = calloc(function->code->len, sizeof(*lines));
	OP_AUTO_FREE uint32_t *scopes = calloc(source->scopes.len, sizeof(*scopes));

	if (!counts || !lines || !scopes)
		return op_fail_memory(err);
	estimate_counts(function, counts);
	const uint64_t entries = source->entry == symbol->address ? counts[0] : 0;

	llvm_records_start_copy(targets->records);
	OP_TRY(add_scopes(source, entries, targets->records, err, scopes));
	OP_TRY(add_lines(function, scopes, targets->records, err, counts, lines));
	OP_TRY(llvm_targets_add_function(targets, symbol, entries, err));
	return add_calls(function, counts, lines, err, targets);
}
