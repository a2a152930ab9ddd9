// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/demangle.h"

#include <setjmp.h>
#include <string.h>
#if defined(HAVE_IBERTY) && defined(HAVE_LIBIBERTY_DEMANGLE_H)
#include <libiberty/demangle.h>
#elif defined(HAVE_IBERTY)
#include <demangle.h>
#endif

#include "libdebuginfo/shorten.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

bool op_demangle_mode_parse(const char *text, enum op_demangle_mode *ret)
{
	static const char *const names[] = { "none", "normal", "smart" };

	for (size_t i = 0; i < OP_COUNT_OF(names); i++) {
		if (strcmp(text, names[i]) == 0) {
			*ret = (enum op_demangle_mode)i;
			return true;
		}
	}
	return false;
}

#ifdef HAVE_IBERTY
enum {
	MAX_DEMANGLED = 65536,
	/*
	 * libiberty refuses names over 1 KB to protect the stack, but real templates are longer.
	 * Its limit is lifted for names up to this length.
	 */
	MAX_LEN_WITHOUT_RECURSION_LIMIT = 4096,
};

struct output {
	struct op_buffer text;
	jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref add, void *context);

/*
 * Collect the demangler's output. Back references let a short name expand exponentially, and the
 * callback cannot return an error, so it stops the demangler with a long jump.
 */
static void add_text(const char *text, size_t len, void *context)
{
	struct output *out = context;

	if (out->text.failed || len > MAX_DEMANGLED - out->text.len)
		longjmp(out->too_long, 1);
	op_buffer_add(&out->text, text, len);
}

static bool run(demangler *language, const char *name, int options, struct output *out)
{
	out->text.len = 0;
	if (setjmp(out->too_long))
		return false;
	return language(name, DMGL_ANSI | options, add_text, out);
}

static void output_deinit(struct output *out)
{
	op_buffer_deinit(&out->text);
}

static const char *demangle(const char *name, enum op_demangle_mode mode, int options,
			    struct op_arena *arena)
{
	if (mode == OP_DEMANGLE_NONE ||
	    !(op_skip_prefix(name, "_Z") || op_skip_prefix(name, "_R") ||
	      op_skip_prefix(name, "_GLOBAL_")))
		return name;
	size_t len = strcspn(name, "@");
	OP_AUTO_FREE char *mangled = strndup(name, len);
	OP_AUTO(output_deinit) struct output out = { 0 };

	if (!mangled)
		return name;
	/*
	 * Try Rust first, because its legacy mangling is valid C++ mangling too. Such a name ends
	 * with a hash of 17 characters, the first an h.
	 */
	bool rust = (mangled[1] == 'R' || strstr(mangled, "17h")) &&
		    run(rust_demangle_callback, mangled, options, &out);

	if (!rust &&
	    !run(cplus_demangle_v3_callback, mangled,
		 options | (len <= MAX_LEN_WITHOUT_RECURSION_LIMIT ? DMGL_NO_RECURSE_LIMIT : 0),
		 &out))
		return name;
	op_buffer_add_string(&out.text, name + len);
	if (out.text.failed)
		return name;
	char *text = (char *)out.text.data;

	if (mode == OP_DEMANGLE_SMART && !rust)
		op_shorten_cxx_name(text);
	const char *copy = op_arena_strdup(arena, text);

	return copy ? copy : name;
}
#else
enum { DMGL_PARAMS };

/* Build systems for devices seldom have libiberty. Their opreport shows mangled names. */
static const char *demangle(const char *name, OP_UNUSED enum op_demangle_mode mode,
			    OP_UNUSED int options, OP_UNUSED struct op_arena *arena)
{
	return name;
}
#endif

const char *op_demangle(const char *name, enum op_demangle_mode mode, struct op_arena *arena)
{
	return demangle(name, mode, DMGL_PARAMS, arena);
}

const char *op_demangle_bare(const char *name, struct op_arena *arena)
{
	return demangle(name, OP_DEMANGLE_NORMAL, 0, arena);
}

static const char *skip_brackets(const char *text, char open, char close)
{
	for (size_t depth = 0; *text;) {
		depth += (*text == open) - (*text == close);
		/* The > of an arrow, as in Rust's `fn() -> u8`, is not a closing bracket. */
		text = op_skip_prefix(text, "->") ?: text + 1;
		if (!depth)
			return text;
	}
	return NULL;
}

/*
 * Find template arguments at @text. Rust writes "::" before them, and C++ writes a space there
 * after `operator<` and `operator<<`.
 */
static const char *find_arguments(const char *text)
{
	const char *bracket = op_skip_prefix(text, "::") ?: op_skip_prefix(text, " ") ?: text;

	return *bracket == '<' ? bracket : NULL;
}

/*
 * Skip template arguments, an ABI tag or an anonymous namespace, which people leave out of a name.
 * NULL if none of those starts at @text.
 */
static const char *skip_optional_part(const char *text)
{
	const char *arguments = find_arguments(text);

	if (arguments)
		return skip_brackets(arguments, '<', '>');
	if (op_skip_prefix(text, "[abi:"))
		return skip_brackets(text, '[', ']');
	return op_skip_prefix(text, "(anonymous namespace)::");
}

bool op_is_short_for(const char *given, const char *name, struct op_arena *arena)
{
	const char *whole = op_demangle_bare(name, arena);

	while (whole && (*whole || *given)) {
		/* Rust's "::" before template arguments must not match a "::" between two names. */
		if (*whole == *given && (!find_arguments(whole) || find_arguments(given))) {
			whole++;
			given++;
		} else {
			whole = skip_optional_part(whole);
		}
	}
	return whole;
}
