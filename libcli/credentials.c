// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/credentials.h"

#include "libutil/text.h"

#define HIDDEN "***"
#define CLOSING_MARKS "\"':,.)"

/* Find where the next URL's user or host begins, even if its scheme or its slashes are mistyped. */
static const char *find_authority(const char *text)
{
	for (const char *at = text; *at; at++) {
		size_t scheme = !strncasecmp(at, "https", 5) ? 5 :
				!strncasecmp(at, "http", 4)  ? 4 :
							       0;

		if (op_skip_prefix(at, "://") || (scheme && (op_skip_prefix(at + scheme, ":/") ||
							     op_skip_prefix(at + scheme, "//"))))
			return at + scheme + strspn(at + scheme, ":/");
	}
	return NULL;
}

/*
 * Find the end of the word at @text, leaving out quotes and punctuation that the message put after
 * it.
 */
static const char *word_end(const char *text)
{
	const char *end = strchrnul(text, ' ');

	while (end > text && strchr(CLOSING_MARKS, end[-1]))
		end--;
	return end;
}

/*
 * Does @authority read as HOST or HOST:PORT? "user:pass" does not: that is what remains of a URL
 * that was split at a comma in its password.
 */
static bool is_host_and_port(const char *authority, const char *end)
{
	const char *host_end = *authority == '[' ? strchrnul(authority, ']') : authority;
	const char *at = host_end + strcspn(host_end, ":/?");

	if (at < end && *at == ':')
		at += 1 + strspn(at + 1, "0123456789");
	return at >= end || *at == '/' || *at == '?';
}

/*
 * hide_user() and hide_query() each append the part of their text's start that is safe to show, and
 * return the rest.
 */

static const char *hide_user(struct op_buffer *out, const char *authority)
{
	const char *end = word_end(authority);
	const char *last = memrchr(authority, '@', (size_t)(end - authority));

	if (!last && is_host_and_port(authority, end))
		return authority;
	op_buffer_printf(out, HIDDEN);
	/*
	 * An @ after a ? may be part of a query, with the rest of a password behind it, so hide the
	 * whole word.
	 */
	if (last && memchr(authority, '?', (size_t)(last - authority)))
		return end;
	/* A password may contain a space, so look for its closing @ beyond this word too. */
	return last ?: strrchr(end, '@') ?: end;
}

static const char *hide_query(struct op_buffer *out, const char *host)
{
	const char *end = word_end(host);
	const char *query = host + strcspn(host, "?#&;");

	if (query >= end)
		return host;
	const char *name = op_skip_prefix(query, "?database=");

	if (name && name + strcspn(name, "?#&;=") >= end)
		return host;
	op_buffer_printf(out, "%.*s" HIDDEN, (int)(query + 1 - host), host);
	return end;
}

void op_hide_credentials(struct op_buffer *out, const char *text)
{
	for (const char *authority; (authority = find_authority(text));) {
		op_buffer_add(out, text, (size_t)(authority - text));
		text = hide_query(out, hide_user(out, authority));
	}
	op_buffer_printf(out, "%s", text);
}
