// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/shorten.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "libutil/macros.h"
#include "libutil/text.h"

struct rewrite {
	const char *from, *to; /* `to` is never longer than `from`, so names are edited in place */
};

static const struct rewrite inline_namespaces[] = {
	{ "std::__cxx11::", "std::" },
	{ "std::__1::", "std::" },
	{ "std::__ndk1::", "std::" },
};

static const struct rewrite short_names[] = {
	{ "std::basic_string<char>", "string" },
	{ "std::basic_string<wchar_t>", "wstring" },
	{ "std::basic_string_view<char>", "string_view" },
	{ "std::basic_ios<char>", "ios" },
	{ "std::basic_istream<char>", "istream" },
	{ "std::basic_ostream<char>", "ostream" },
	{ "std::basic_iostream<char>", "iostream" },
	{ "std::basic_ifstream<char>", "ifstream" },
	{ "std::basic_ofstream<char>", "ofstream" },
	{ "std::basic_fstream<char>", "fstream" },
	{ "std::basic_istringstream<char>", "istringstream" },
	{ "std::basic_ostringstream<char>", "ostringstream" },
	{ "std::basic_stringstream<char>", "stringstream" },
	{ "std::basic_streambuf<char>", "streambuf" },
	{ "std::basic_stringbuf<char>", "stringbuf" },
	{ "std::basic_filebuf<char>", "filebuf" },
	{ "std::", "" },
	{ "(anonymous namespace)::", "" },
	{ "[abi:cxx11]", "" },
};

/* The prefixes of the standard templates that have default arguments. */
static const char *const templates_with_defaults[] = {
	"std::vector<",	   "std::deque<",    "std::list<",	 "std::forward_list<",
	"std::set<",	   "std::multiset<", "std::map<",	 "std::multimap<",
	"std::unordered_", "std::basic_",    "std::unique_ptr<",
};

/*
 * An argument is a default if it is one of these templates applied to the first argument, as
 * std::less<K> is in std::map<K, V, std::less<K> >.
 */
static const char *const defaults_of_first[] = {
	"std::char_traits<", "std::less<", "std::equal_to<", "std::hash<", "std::default_delete<",
};

static bool is_name_char(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == ':';
}

/*
 * Remove the text between @from and @to. The demangler puts a space between two closing brackets,
 * and that space goes too if only one of the brackets is left.
 */
static void cut(const char *name, char *from, const char *to)
{
	if (to[0] == ' ' && to[1] == '>' && from > name && from[-1] != '>')
		to++;
	memmove(from, to, strlen(to) + 1);
}

static void apply(char *name, const struct rewrite *rewrites, size_t count)
{
	for (const struct rewrite *r = rewrites; r < rewrites + count; r++) {
		for (char *at = name; (at = strstr(at, r->from));) {
			if (is_name_char(r->from[0]) && at > name && is_name_char(at[-1])) {
				at++;
				continue;
			}
			const char *end = at + strlen(r->from);

			at = mempcpy(at, r->to, strlen(r->to));
			cut(name, at, end);
		}
	}
}

static const char *skip_any(const char *text, const char *const *prefixes, size_t count)
{
	const char *rest = NULL;

	for (size_t i = 0; i < count && !rest; i++)
		rest = op_skip_prefix(text, prefixes[i]);
	return rest;
}

/* The length of the template argument at @text, without a space before the closing bracket. */
static size_t argument_len(const char *text)
{
	size_t len = 0;

	for (int depth = 0; text[len] && (depth || !strchr(",>", text[len])); len++)
		depth += (text[len] == '<' || text[len] == '(') -
			 (text[len] == '>' || text[len] == ')');
	return len - (len && text[len - 1] == ' ');
}

static bool is_default(const char *argument, const char *first)
{
	const char *inner = skip_any(argument, defaults_of_first, OP_COUNT_OF(defaults_of_first));
	size_t len = argument_len(first);

	return op_skip_prefix(argument, "std::allocator<") ||
	       (inner && argument_len(inner) == len && memcmp(inner, first, len) == 0);
}

/* Drop the defaults from the end of the argument list that starts at @first. */
static void drop_defaults(const char *name, char *first)
{
	char *kept_end = first + argument_len(first), *end = kept_end;

	while (op_skip_prefix(end, ", ")) {
		const char *argument = end + 2;

		end += 2 + argument_len(argument);
		if (!is_default(argument, first))
			kept_end = end;
	}
	if (end != kept_end && op_skip_prefix(end, " >"))
		cut(name, kept_end, end);
}

void op_shorten_cxx_name(char *name)
{
	apply(name, inline_namespaces, OP_COUNT_OF(inline_namespaces));
	for (char *at = name; (at = strstr(at, "std::")); at++) {
		if ((at > name && is_name_char(at[-1])) ||
		    !skip_any(at, templates_with_defaults, OP_COUNT_OF(templates_with_defaults)))
			continue;
		while (is_name_char(*at))
			at++;
		if (*at != '<')
			at--;
		else
			drop_defaults(name, at + 1);
	}
	apply(name, short_names, OP_COUNT_OF(short_names));
}
