// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/counted/image.h"

static bool read_piece(struct op_profile *profile, struct op_counted_image *counted, size_t index)
{
	const struct op_function *saved = &counted->stored->saved.all.items[index];
	struct op_counted_piece piece;
	bool added;

	if (!op_counted_parse_name(saved->name, &counted->functions.arena, &piece) ||
	    !op_dict_adopt(&profile->strings, &piece.function) ||
	    !op_dict_adopt(&profile->strings, &piece.home) ||
	    !op_dict_adopt(&profile->strings, &piece.file))
		return false;
	const char *const identity[] = { piece.function, *piece.home ? piece.home : piece.file };
	struct op_counted_function *function =
		op_dict_add(&counted->functions, identity, sizeof(identity), &added);

	if (!function)
		return false;
	if (added) {
		*function = (struct op_counted_function){ piece.function, piece.home, identity[1],
							  .first_key = saved->start };
		function->is_unnamed = op_skip_prefix(piece.function, "0x") &&
				       op_parse_u64(piece.function, 0, &function->entry_address);
	}
	/* A part that the compiler moved away may jump back in, further down the function. */
	if (!function->is_unnamed && (piece.entry_address || piece.entry_line) &&
	    (OP_COMPARE(piece.entry_address - 1, function->entry_address - 1) ?:
		     OP_COMPARE(piece.entry_line - 1, function->entry_line - 1)) < 0) {
		function->entry_address = piece.entry_address;
		function->entry_line = piece.entry_line;
	}
	counted->pieces[index] = (struct op_stored_piece){ function, piece.file };
	return true;
}

static bool mark_namesakes(struct op_counted_image *counted)
{
	OP_AUTO(op_dict_deinit)
	struct op_dict firsts = { .value_size = sizeof(struct op_counted_function *) };

	for (size_t i = 0; i < op_dict_len(&counted->functions); i++) {
		struct op_counted_function *function = op_dict_at(&counted->functions, i);
		struct op_counted_function **first =
			op_dict_add(&firsts, &function->name, sizeof(function->name), NULL);

		if (!first)
			return false;
		if (!*first)
			*first = function;
		else if ((*first)->home != function->home)
			(*first)->has_namesakes = function->has_namesakes = true;
	}
	return true;
}

bool op_counted_image_read(struct op_profile *profile, struct op_counted_image *counted)
{
	const size_t count = counted->stored->saved.all.len;

	counted->functions.value_size = sizeof(struct op_counted_function);
	counted->pieces = calloc(count + 1, sizeof(*counted->pieces));
	if (!counted->pieces)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!read_piece(profile, counted, i))
			return false;
	}
	return mark_namesakes(counted);
}

void op_counted_image_deinit(struct op_counted_image *counted)
{
	op_dict_deinit(&counted->functions);
	free(counted->pieces);
}

const struct op_stored_piece *op_counted_image_piece(const struct op_counted_image *counted,
						     uint64_t key)
{
	const struct op_functions *saved = &counted->stored->saved;
	const struct op_function_span *span = op_functions_find(saved, key);

	/* Two pieces whose digests collide have a span with no name. */
	return span && span->function->name ? &counted->pieces[span->function - saved->all.items] :
					      NULL;
}
