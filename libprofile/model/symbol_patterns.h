// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the names given to --focus, --ignore, -i and -e mean in one profile. A name that some
 * function has means that function alone, since `operator*` and `(*Server).Serve` are real names.
 * Any other is taken as a glob.
 */
#pragma once

#include "libdebuginfo/demangle.h"
#include "libutil/text.h"

enum op_symbol_list {
	OP_SYMBOLS_FOCUSED,
	OP_SYMBOLS_IGNORED,
	OP_SYMBOLS_INCLUDED,
	OP_SYMBOLS_EXCLUDED,
	OP_SYMBOL_LISTS,
};

/** The option that gives each list, such as "--focus". */
extern const char *const op_symbol_list_options[OP_SYMBOL_LISTS];

enum op_symbol_match { OP_MATCH_NONE, OP_MATCH_GLOB, OP_MATCH_EXACT };

struct op_symbol_pattern {
	enum op_symbol_list list;
	const char *text;
	enum op_symbol_match match;
	bool only_inlined; /* all that it matches are inlined calls */
	const char *suggestion; /* if it matches nothing: "Did you mean ...?", or "" */
};

/** The ways to write one function's name. */
struct op_spellings {
	const char *mangled, *normal, *shown;
	const char *bare; /* without parameters */
};

/** The results point to @name or into @arena. */
struct op_spellings op_spell(const char *name, enum op_demangle_mode shown, struct op_arena *arena);

/** Does the resolved @pattern match @name? @arena is scratch space. */
bool op_symbol_pattern_matches(const struct op_symbol_pattern *pattern,
			       const struct op_spellings *name, struct op_arena *arena);

typedef OP_ARRAY(struct op_spellings) op_spellings_list;

/**
 * Fill in the rest of @pattern from its `text`, given the names of all @functions and of all
 * @inlined calls. The suggestion goes in @arena. Returns false when memory runs out.
 */
bool op_symbol_pattern_resolve(struct op_symbol_pattern *pattern,
			       const op_spellings_list *functions, const op_spellings_list *inlined,
			       struct op_arena *arena);
