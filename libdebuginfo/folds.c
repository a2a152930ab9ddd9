// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/folds.h"

#include <dwarf.h>
#include <stdio.h>

#include "libdebuginfo/demangle.h"
#include "libdebuginfo/fold_symbols.h"
#include "libdebuginfo/range_walk.h"
#include "libdebuginfo/scopes.h"
#include "libdebuginfo/units.h"
#include "libimage/debug_file.h"
#include "libutil/dict.h"
#include "libutil/text.h"

/* What is known of one element of the list of codes. */
struct evidence {
	const char *first_symbol; /* demangled */
	bool has_aliases; /* more than one name covers the code */
	bool may_be_shared; /* one of those may be that of a folded function */
	bool has_other_symbols; /* such a name covers the code, or jumps to it */
	bool has_declaration, declarations_differ;
	uint32_t declaration;
	const void *first_entry; /* of those that DWARF puts at the code */
	bool is_listed_twice; /* by one symbol table under one name, or by DWARF */
	op_strings names; /* of the functions that are known to use it, with repeats */
};

struct search {
	op_fold_list *codes;
	struct evidence *evidence;
	struct op_fold_symbols symbols;
	OP_ARRAY(struct op_fold_symbol *) mangled_symbols; /* of code that has other symbols */
	struct op_dwarf_file file;
	bool by_gold, any_suspect, any_shared_address;
	bool unit_has_suspect; /* the unit that is being read holds the code of a suspect */
	/*
	 * After link-time optimisation, a function that was folded into an alias is defined only in
	 * its source file's unit, which has no code. The unit that is being read may be such a one.
	 */
	bool unit_may_define_alias;
	struct op_arena arena;
};

/* Where DWARF puts a function's code. */
enum place { AT_SUSPECT, DROPPED, NOWHERE, ELSEWHERE };

/* One function's entry. */
struct entry {
	const struct op_unit *unit;
	Dwarf_Die *die;
	enum place place;
	uint64_t start;
};

static void search_deinit(struct search *s)
{
	for (size_t i = 0; s->evidence && i < s->codes->len; i++)
		op_array_deinit(&s->evidence[i].names);
	free(s->evidence);
	op_fold_symbols_deinit(&s->symbols);
	op_array_deinit(&s->mangled_symbols);
	op_dwarf_file_deinit(&s->file);
	op_arena_deinit(&s->arena);
}

/* The variants of a constructor or destructor, such as C1 and C2, have one name in the source. */
static const char *source_name(struct search *s, const char *name)
{
	return op_demangle(name, OP_DEMANGLE_NORMAL, &s->arena);
}

/* Is code number @index worth reading DWARF for? After gold, its symbols prove nothing. */
static bool is_suspect(const struct search *s, size_t index)
{
	return s->by_gold || s->evidence[index].has_other_symbols;
}

static bool choose_suspects(struct search *s)
{
	for (size_t i = 0; i < s->symbols.all.len; i++) {
		struct op_fold_symbol *symbol = &s->symbols.all.items[i];
		struct evidence *evidence = &s->evidence[symbol->code];

		if (!symbol->only_jumps) {
			const char *name = source_name(s, symbol->name);

			evidence->first_symbol = evidence->first_symbol ?: name;
			evidence->has_aliases |=
				strcmp(evidence->first_symbol, name) != 0 || symbol->is_repeated;
			evidence->may_be_shared |= symbol->may_be_folded;
		}
		const bool shared = evidence->has_aliases && evidence->may_be_shared;

		evidence->is_listed_twice |= symbol->is_repeated;
		evidence->has_other_symbols |=
			shared || (symbol->only_jumps && symbol->may_be_folded);
		s->any_shared_address |= shared;
		s->any_suspect |= is_suspect(s, symbol->code);
	}
	for (size_t i = 0; i < s->symbols.all.len; i++) {
		struct op_fold_symbol *symbol = &s->symbols.all.items[i];

		if (s->evidence[symbol->code].has_other_symbols &&
		    op_skip_prefix(symbol->name, "_Z") &&
		    !op_array_push(&s->mangled_symbols, symbol))
			return false;
	}
	return true;
}

/* Linkers put dropped code at 0, at 1 where 0 would end a list, or at the top. */
static bool is_dropped(uint64_t address)
{
	return address <= 1 || address >= UINT64_MAX - 1 || address == UINT32_MAX ||
	       address == UINT32_MAX - 1;
}

static void note_declaration(struct evidence *evidence, const struct entry *entry)
{
	const uint32_t declaration = op_unit_hash_declaration(entry->unit, entry->die);

	evidence->declarations_differ |=
		evidence->has_declaration && evidence->declaration != declaration;
	evidence->declaration = declaration;
	evidence->has_declaration = true;
	if (entry->place == AT_SUSPECT) {
		evidence->first_entry = evidence->first_entry ?: entry->die->addr;
		evidence->is_listed_twice |= evidence->first_entry != entry->die->addr;
	}
}

/* @entry has the name of @symbol. Returns whether it shows that the symbol is a function. */
static bool weigh(struct search *s, const struct entry *entry, struct op_fold_symbol *symbol)
{
	const bool at_symbol = entry->place != NOWHERE && entry->start == symbol->address;

	/* A function that the source defines as a call to another was not folded into it. */
	symbol->has_own_code |= symbol->only_jumps && at_symbol;
	if (entry->place != NOWHERE &&
	    (symbol->only_jumps || (entry->place != DROPPED && !at_symbol)))
		return false;
	/* Whether a stub is a function's own code shows only in the unit that holds the stub. */
	if (symbol->only_jumps && s->unit_may_define_alias)
		return false;
	symbol->is_function = true;
	note_declaration(&s->evidence[symbol->code], entry);
	return true;
}

static bool weigh_symbols_named(struct search *s, const struct entry *entry, const char *name)
{
	bool found = false;

	for (size_t i = op_fold_symbols_find(&s->symbols, name);
	     i < s->symbols.all.len && strcmp(s->symbols.all.items[i].name, name) == 0; i++)
		found |= weigh(s, entry, &s->symbols.all.items[i]);
	return found;
}

/*
 * g++ records no mangled name for a function that is local to one file, nor clang for any under
 * -gline-tables-only. Such a function is matched by the identifier in its symbol. An operator has
 * none, and matches any symbol.
 */
static bool weigh_by_identifier(struct search *s, const struct entry *entry, const char *name)
{
	const char *identifier = op_skip_prefix(name, "~") ?: name;
	const int len = (int)strcspn(identifier, "<");
	char mangled[256] = "";
	bool found = false;

	if (!op_skip_prefix(name, "operator"))
		snprintf(mangled, sizeof(mangled), "%d%.*s", len, len, identifier);
	for (size_t i = 0; i < s->mangled_symbols.len; i++)
		if (strstr(s->mangled_symbols.items[i]->name, mangled))
			found |= weigh(s, entry, s->mangled_symbols.items[i]);
	return found;
}

/* Count a function that has no symbol, under the name that DWARF gives it. */
static bool add_by_entry(struct search *s, const struct entry *entry, const char *linkage_name,
			 const char *name)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	struct evidence *evidence =
		&s->evidence[op_fold_at(s->codes, entry->start) - s->codes->items];
	Dwarf_Die declaration = op_declaration_of(entry->die);

	if (!linkage_name)
		op_add_scopes(&text, &declaration);
	op_buffer_printf(&text, "%s", linkage_name ?: name);
	const char *copy = text.failed ? NULL : op_arena_copy(&s->arena, text.data, text.len);

	note_declaration(evidence, entry);
	return copy && op_array_push(&evidence->names, copy);
}

static bool weigh_entry(struct search *s, const struct entry *entry)
{
	const char *linkage_name = op_die_linkage_name(entry->die);
	const char *name = op_die_string(entry->die, DW_AT_name);

	if ((!linkage_name && !name) || weigh_symbols_named(s, entry, linkage_name ?: name))
		return true;
	/* Where gold has dropped symbols, the one that is left may be another function's. */
	const bool may_match = !linkage_name && !(s->by_gold && entry->place == AT_SUSPECT);

	if (may_match && weigh_by_identifier(s, entry, name))
		return true;
	return entry->place != AT_SUSPECT || add_by_entry(s, entry, linkage_name, name);
}

static enum place place_of(const struct search *s, const struct op_range_walk *range)
{
	const struct op_fold *code = op_fold_at(s->codes, range->start);

	if (is_dropped(range->start))
		return DROPPED;
	return code && code->size == range->end - range->start &&
			       is_suspect(s, (size_t)(code - s->codes->items)) ?
		       AT_SUSPECT :
		       ELSEWHERE;
}

static bool visit_function(void *context, const struct op_unit *unit, Dwarf_Die *die)
{
	struct search *s = context;
	struct op_range_walk range = { .die = die, .packaged = unit->packaged };
	struct entry entry = { .unit = unit, .die = die, .place = NOWHERE };

	/* Neither a declaration nor the pattern of a function's inlined copies ever has code. */
	if (dwarf_hasattr(die, DW_AT_declaration) || dwarf_hasattr(die, DW_AT_inline))
		return true;
	while (op_range_walk_next(&range)) {
		entry.place = place_of(s, &range);
		entry.start = range.start;
		if (!weigh_entry(s, &entry))
			return false;
	}
	/* Without link-time optimisation, GCC folds only within a unit. */
	const bool may_be_folded = s->unit_may_define_alias || s->unit_has_suspect;

	return entry.place != NOWHERE || !may_be_folded || weigh_entry(s, &entry);
}

static bool has_suspect_in(const struct search *s, uint64_t start, uint64_t end)
{
	const op_fold_list *codes = s->codes;

	for (size_t at = OP_SEARCH(i, codes->len, codes->items[i].start < start);
	     at < codes->len && codes->items[at].start < end; at++)
		if (is_suspect(s, at))
			return true;
	return false;
}

/* Only a unit that holds a suspect's code, or lacks some of its own, is worth reading. */
static bool read_unit(struct search *s, Dwarf_Die *head)
{
	struct op_range_walk range = { .die = head };
	bool has_dropped_code = false;

	/* An assembler writes an entry for every function symbol, aliases included. */
	if (dwarf_srclang(head) == DW_LANG_Mips_Assembler)
		return true;
	s->unit_has_suspect = false;
	s->unit_may_define_alias = s->symbols.by_lto;
	while (op_range_walk_next(&range)) {
		const bool dropped = is_dropped(range.start);

		s->unit_may_define_alias = false;
		has_dropped_code |= dropped;
		if (!dropped || s->file.code_at_zero)
			s->unit_has_suspect |= has_suspect_in(s, range.start, range.end);
	}
	const bool lacks_code = has_dropped_code || s->unit_may_define_alias;

	if (!s->unit_has_suspect && !(lacks_code && s->any_shared_address))
		return true;
	const struct op_unit unit = op_unit_of(&s->file, head);

	return op_unit_visit_functions(&unit, visit_function, s);
}

/* Is @name, from an entry that has no mangled name, a function that is in @names already? */
static bool is_listed_mangled(struct search *s, const op_strings *names, const char *name)
{
	for (size_t i = 0; !op_skip_prefix(name, "_Z") && i < names->len; i++)
		if (op_skip_prefix(names->items[i], "_Z") &&
		    op_is_short_for(name, names->items[i], &s->arena))
			return true;
	return false;
}

/* Sort @names, and keep one for each name in the source. */
static bool drop_repeats(struct search *s, op_strings *names)
{
	OP_AUTO(op_dict_deinit) struct op_dict seen = { 0 };
	size_t kept = 0;

	op_array_sort(names, op_compare_strings);
	for (size_t i = 0; i < names->len; i++) {
		const char *name = source_name(s, names->items[i]);
		bool added;

		if (!op_dict_add(&seen, name, strlen(name), &added))
			return false;
		if (added && !is_listed_mangled(s, names, names->items[i]))
			names->items[kept++] = names->items[i];
	}
	names->len = kept;
	return true;
}

static bool conclude(struct search *s, struct evidence *evidence, struct op_arena *arena,
		     struct op_fold *code)
{
	if (evidence->names.len > 1 && !drop_repeats(s, &evidence->names))
		return false;
	if (evidence->names.len < 2) {
		/* A second declaration alone may be of a namesake that was dropped. */
		code->has_namesakes = evidence->is_listed_twice && evidence->declarations_differ;
		return true;
	}
	const char **names = op_arena_alloc(arena, evidence->names.len + 1, sizeof(*names));

	for (size_t i = 0; names && i < evidence->names.len; i++)
		if (!(names[i] = op_arena_strdup(arena, evidence->names.items[i])))
			return false;
	code->names = names;
	code->same_source = !evidence->declarations_differ;
	return names;
}

static bool read_dwarf(struct search *s, struct op_arena *arena)
{
	Dwarf_CU *position = NULL;

	for (Dwarf_Die head; op_next_unit(&s->file, &position, &head);)
		if (!read_unit(s, &head))
			return false;
	for (size_t i = 0; i < s->symbols.all.len; i++) {
		const struct op_fold_symbol *symbol = &s->symbols.all.items[i];

		if (symbol->is_function && !symbol->has_own_code &&
		    !op_array_push(&s->evidence[symbol->code].names, symbol->name))
			return false;
	}
	for (size_t i = 0; i < s->codes->len; i++)
		if (!conclude(s, &s->evidence[i], arena, &s->codes->items[i]))
			return false;
	return true;
}

int op_find_folds(struct op_binary *binary, const char *root, op_fold_list *codes,
		  struct op_arena *arena, struct op_error *err)
{
	OP_AUTO(search_deinit) struct search s = { .codes = codes, .file.shared_fd = -1 };
	const char *path;
	const int fd =
		op_binary_is_relocatable(binary) ? -1 : op_binary_dwarf_fd(binary, root, &path);

	if (fd < 0)
		return 0;
	s.by_gold = op_is_linked_by_gold(binary);
	s.evidence = calloc(codes->len + 1, sizeof(*s.evidence));
	if (!s.evidence)
		return op_fail_memory(err);
	OP_TRY(op_fold_symbols_read(binary, root, fd, codes, err, &s.symbols));
	if (!choose_suspects(&s))
		return op_fail_memory(err);
	if (s.any_suspect)
		op_dwarf_file_init(&s.file, binary, root);
	return !s.file.dwarf || read_dwarf(&s, arena) ? 0 : op_fail_memory(err);
}
