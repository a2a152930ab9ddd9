// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/call_addresses.h"

#include "libprofile/views/table.h"
#include "libutil/buffer.h"

enum purpose { IN_STACK, PLAIN, FUNCTION_START };

struct known_address {
	struct op_location location;
	uint32_t place;
	bool plain;
};

void op_call_addresses_deinit(struct op_call_addresses *addresses)
{
	op_dict_deinit(&addresses->index);
	op_dict_deinit(&addresses->functions);
	op_array_deinit(&addresses->locations);
}

static struct known_address *find_address(struct op_call_addresses *addresses,
					  struct op_profile_image *image, uint64_t key,
					  enum purpose purpose, bool *added)
{
	uint64_t identity[] = { (uint64_t)op_dict_entry_of(image)->index << 2 | purpose, key };

	addresses->index.value_size = sizeof(struct known_address);
	struct known_address *known =
		op_dict_add(&addresses->index, identity, sizeof(identity), added);

	if (known && *added)
		*known = (struct known_address){ .location = { .image = image,
							       .key = key,
							       .starts_function =
								       purpose == FUNCTION_START },
						 .place = (uint32_t)addresses->locations.len,
						 .plain = purpose != IN_STACK };
	return known;
}

uint32_t op_call_addresses_add(struct op_call_addresses *addresses, struct op_profile_image *image,
			       uint64_t key, bool plain)
{
	bool added;
	struct known_address *known =
		find_address(addresses, image, key, plain ? PLAIN : IN_STACK, &added);

	if (!known || (added && !op_array_push(&addresses->locations, &known->location)))
		return OP_CALL_NONE;
	return known->place;
}

const char *op_nameless_label(const struct op_image_ref *image_ref, struct op_arena *arena)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	const char *name = op_base_name(image_ref->path);

	if (name[0] == '[' && op_has_suffix(name, "]"))
		return name;
	op_buffer_printf(&text, "[%s]", name);
	return text.failed ? NULL : op_arena_copy(arena, text.data, text.len);
}

static bool name_function(struct op_call_function *function, enum op_demangle_mode mode,
			  struct op_arena *arena)
{
	if (function->inlined)
		function->name = op_demangle(function->symbol, mode, arena);
	else if (function->function)
		function->name = op_function_label(function->function, mode, arena);
	else
		return (function->label = op_nameless_label(function->image_ref, arena));
	return (function->label = function->name);
}

/* Find the function that matches @model, or add a copy of it. Returns NULL without memory. */
static struct op_call_function *find_function(struct op_call_addresses *addresses,
					      struct op_call_function model, uint32_t namesake,
					      enum op_demangle_mode mode)
{
	struct op_call_tree *tree = addresses->tree;
	const uintptr_t identity[] = { (uintptr_t)model.image_ref,
				       model.inlined ? (uintptr_t)model.symbol :
						       (uintptr_t)model.function,
				       namesake };
	bool added;
	struct op_call_function **slot =
		op_dict_add(&addresses->functions, identity, sizeof(identity), &added);

	if (!slot || !added)
		return slot ? *slot : NULL;
	model.index = (uint32_t)tree->functions.len;
	if (!name_function(&model, mode, &tree->strings.arena))
		return NULL;
	*slot = op_arena_copy(&tree->strings.arena, &model, sizeof(model));
	return *slot && op_array_push(&tree->functions, *slot) ? *slot : NULL;
}

static void note_inlined_line(struct op_call_function *function, struct op_source_line seen)
{
	struct op_source_line *first = &function->source;

	if (!first->file || (first->file == seen.file && seen.line && seen.line < first->line))
		*first = seen;
}

static bool add_address(struct op_call_addresses *addresses, const struct known_address *known,
			enum op_demangle_mode mode, bool lines)
{
	struct op_call_tree *tree = addresses->tree;
	const struct op_location *at = &known->location;
	const struct op_function *real = op_image_function(at->image, at->key);
	size_t inlined = known->plain ? 0 : at->inlined.len;
	struct op_call_step *steps =
		op_arena_alloc(&tree->strings.arena, inlined + 1, sizeof(*steps));

	for (size_t i = 0; steps && i <= inlined; i++) {
		struct op_call_function model = { .image_ref = at->image->image_ref,
						  .inlined = i > 0 };

		model.function = i ? NULL : real;
		model.symbol = i ? at->inlined.items[i - 1].function : real ? real->name : NULL;
		struct op_call_function *function = find_function(
			addresses, model, i ? at->inlined.items[i - 1].namesake : 0, mode);

		if (!function)
			return false;
		steps[i].function = function;
		if (lines)
			steps[i].source = i < inlined ? at->inlined.items[i].site : at->source;
		if (function->inlined)
			note_inlined_line(function, steps[i].source);
	}
	struct op_call_address place = { .index = known->place,
					 .step_count = (uint32_t)inlined + 1,
					 .steps = steps,
					 .image_ref = at->image->image_ref,
					 .key = at->key,
					 .address = op_image_address(&at->image->about, at->key) };

	return steps && op_array_push(&tree->addresses, place);
}

static const struct known_address *known_at(const struct op_call_addresses *addresses, size_t place)
{
	return OP_CONTAINER_OF(addresses->locations.items[place], struct known_address, location);
}

static bool list_wanted(struct op_call_addresses *addresses, bool lines, op_locations *wanted)
{
	for (size_t i = 0; i < addresses->locations.len; i++) {
		struct op_location *at = addresses->locations.items[i];
		const struct op_function *real =
			lines ? op_image_function(at->image, at->key) : NULL;
		bool added;

		if ((lines || !known_at(addresses, i)->plain) && !op_array_push(wanted, at))
			return false;
		if (!real)
			continue;
		struct known_address *start =
			find_address(addresses, at->image, real->start, FUNCTION_START, &added);

		if (!start || (added && !op_array_push(wanted, &start->location)))
			return false;
	}
	return true;
}

static void set_start_lines(struct op_call_addresses *addresses)
{
	for (size_t i = 0; i < addresses->tree->functions.len; i++) {
		struct op_call_function *function = addresses->tree->functions.items[i];
		bool added;
		const struct known_address *start =
			function->function ?
				find_address(addresses, function->image_ref->image,
					     function->function->start, FUNCTION_START, &added) :
				NULL;

		if (start)
			function->source = start->location.source;
	}
}

int op_call_addresses_name(struct op_call_addresses *addresses,
			   const struct op_profile_options *loaded, bool lines,
			   struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_locations wanted = { 0 };
	struct op_locate_options options = { .lines = lines,
					     .lines_are_optional = loaded->lines_are_optional,
					     .inlined = !loaded->no_inlined_calls,
					     .finder = loaded->finder,
					     .notices = loaded->notices,
					     .strings = &addresses->tree->strings };

	addresses->functions.value_size = sizeof(struct op_call_function *);
	if (!list_wanted(addresses, lines, &wanted))
		return op_fail_memory(err);
	OP_TRY(op_locate(addresses->tree->profile, &wanted, &options, err));
	for (size_t i = 0; i < addresses->locations.len; i++) {
		if (!add_address(addresses, known_at(addresses, i), loaded->demangle, lines))
			return op_fail_memory(err);
	}
	if (lines)
		set_start_lines(addresses);
	return 0;
}
