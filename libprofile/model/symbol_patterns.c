// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/symbol_patterns.h"

#include <fnmatch.h>

#include "libprofile/model/near_names.h"
#include "libutil/cleanup.h"

const char *const op_symbol_list_options[OP_SYMBOL_LISTS] = {
	[OP_SYMBOLS_FOCUSED] = "--focus",
	[OP_SYMBOLS_IGNORED] = "--ignore",
	[OP_SYMBOLS_INCLUDED] = "--include-symbols",
	[OP_SYMBOLS_EXCLUDED] = "--exclude-symbols",
};

struct op_spellings op_spell(const char *name, enum op_demangle_mode shown, struct op_arena *arena)
{
	const char *normal = op_demangle(name, OP_DEMANGLE_NORMAL, arena);

	return (struct op_spellings){
		.mangled = name,
		.normal = normal,
		.shown = shown == OP_DEMANGLE_NORMAL ? normal : op_demangle(name, shown, arena),
		.bare = op_demangle_bare(name, arena),
	};
}

static bool is_exactly(const char *given, const struct op_spellings *name, struct op_arena *arena)
{
	return !strcmp(given, name->mangled) || !strcmp(given, name->normal) ||
	       !strcmp(given, name->shown) || op_is_short_for(given, name->mangled, arena);
}

/*
 * Nameless code answers to its image's path. Only a glob with a slash is tried on that, or `*lib*`
 * would take in all such code below /usr/lib. For the same reason a glob is tried on a mangled name
 * only if reports show that.
 */
static bool fits_glob(const char *glob, const struct op_spellings *name)
{
	if (name->mangled[0] == '/' && !strchr(glob, '/'))
		return false;
	return !fnmatch(glob, name->normal, 0) || !fnmatch(glob, name->shown, 0) ||
	       !fnmatch(glob, name->bare, 0);
}

bool op_symbol_pattern_matches(const struct op_symbol_pattern *pattern,
			       const struct op_spellings *name, struct op_arena *arena)
{
	if (pattern->match == OP_MATCH_GLOB)
		return fits_glob(pattern->text, name);
	return pattern->match == OP_MATCH_EXACT && is_exactly(pattern->text, name, arena);
}

static bool matches_any(const struct op_symbol_pattern *pattern, const op_spellings_list *names)
{
	OP_AUTO(op_arena_deinit) struct op_arena scratch = { 0 };

	for (size_t i = 0; i < names->len; i++) {
		if (op_symbol_pattern_matches(pattern, &names->items[i], &scratch))
			return true;
	}
	return false;
}

static bool try_match(struct op_symbol_pattern *pattern, enum op_symbol_match match,
		      const op_spellings_list *functions, const op_spellings_list *inlined)
{
	pattern->match = match;
	if (matches_any(pattern, functions))
		return true;
	pattern->only_inlined = matches_any(pattern, inlined);
	return pattern->only_inlined;
}

static void find_near_names(const char *typed, const op_spellings_list *names,
			    struct op_near_names *nearest)
{
	const bool has_parameters = strchr(typed, '(');

	for (size_t i = 0; i < names->len; i++)
		op_near_names_consider(nearest, typed,
				       has_parameters ? names->items[i].normal :
							names->items[i].bare);
}

bool op_symbol_pattern_resolve(struct op_symbol_pattern *pattern,
			       const op_spellings_list *functions, const op_spellings_list *inlined,
			       struct op_arena *arena)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	struct op_near_names nearest = { 0 };

	if (try_match(pattern, OP_MATCH_EXACT, functions, inlined) ||
	    try_match(pattern, OP_MATCH_GLOB, functions, inlined))
		return true;
	pattern->match = OP_MATCH_NONE;

	/* The stars around a glob are no part of the name that was meant. */
	char *typed = op_arena_strdup(arena, pattern->text + strspn(pattern->text, "*"));

	if (!typed)
		return false;
	for (size_t len = strlen(typed); len && typed[len - 1] == '*'; len--)
		typed[len - 1] = '\0';
	find_near_names(typed, functions, &nearest);
	find_near_names(typed, inlined, &nearest);
	op_near_names_suggest(&nearest, &text);
	pattern->suggestion = op_arena_strdup(arena, op_buffer_text(&text));
	return pattern->suggestion;
}
