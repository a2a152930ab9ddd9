// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/fleet/refusal.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { QUOTED_BYTES = 400 };

/*
 * The server's messages for these errors may contain the user's name, so they are not quoted whole.
 * Many releases send them with status 500, so they are told by ClickHouse's own codes.
 */
struct refusal {
	int codes[6]; /* ends with 0 */
	int cause;
	const char *what;
	const char *quote_from; /* starts a sentence of the message that names no user; or NULL */
	const char *hint;
};

static const struct refusal of_credentials = {
	/*
	 * UNKNOWN_USER, WRONG_PASSWORD, REQUIRED_PASSWORD, IP_ADDRESS_NOT_ALLOWED and
	 * AUTHENTICATION_FAILED
	 */
	{ 192, 193, 194, 195, 516 },
	EACCES,
	"refused the credentials or their rights",
	NULL,
	"Check OPSAMPLE_FLEET_USER and OPSAMPLE_FLEET_PASSWORD, or ~/.netrc.",
};

static const struct refusal of_the_user[] = {
	/* DATABASE_ACCESS_DENIED, QUERY_IS_PROHIBITED and ACCESS_DENIED */
	{ { 291, 392, 497 },
	  EACCES,
	  "refused for lack of a right",
	  "necessary to have",
	  "Reports need SELECT on the fleet's tables, sending needs INSERT too, and making them needs CREATE TABLE and their engines." },
	/* READONLY */
	{ { 164 },
	  EACCES,
	  "refused because the user is read-only",
	  "Cannot ",
	  "Reports need the setting readonly=2 or 0 in the user's profile, and sending needs 0." },
	/* SETTING_CONSTRAINT_VIOLATION */
	{ { 452 },
	  EACCES,
	  "refused a setting that whole results rely on",
	  "Setting ",
	  "Lift the constraint on it in the user's profile." },
	/* QUOTA_EXCEEDED */
	{ { 201 },
	  EACCES,
	  "refused because the user's quota is used up",
	  NULL,
	  "Wait for the quota's next interval, or raise it." },
	/* TOO_MANY_SIMULTANEOUS_QUERIES */
	{ { 202 }, EAGAIN, "is running too many queries", NULL, "Try again later." },
};

/* An error from another shard comes inside the first one's, so every code in @text counts. */
static bool has_code_of(const struct refusal *refusal, const char *text)
{
	static const char label[] = "Code: ";

	for (const char *at = text; (at = strstr(at, label)); at++)
		for (const int *code = refusal->codes; *code; code++)
			if (strtol(at + strlen(label), NULL, 10) == *code)
				return true;
	return false;
}

static int fail_for(const struct refusal *refusal, const char *url, const char *text,
		    struct op_error *err)
{
	const char *quote = (refusal->quote_from ? strstr(text, refusal->quote_from) : NULL) ?: "";
	const char *full_stop = strstr(quote, ". ");
	size_t len = OP_MIN(strcspn(quote, "\n"), (size_t)QUOTED_BYTES);

	if (full_stop)
		len = OP_MIN(len, (size_t)(full_stop - quote));
	return op_hint(err,
		       op_fail(err, refusal->cause, "%s %s%s%.*s", url, refusal->what,
			       len ? ": " : "", (int)len, quote),
		       "%s", refusal->hint);
}

int op_fleet_fail_refusal(const char *url, long status, const char *text, struct op_error *err)
{
	char quote[QUOTED_BYTES + 1] = "";

	for (size_t i = 0; i < OP_COUNT_OF(of_the_user); i++)
		if (has_code_of(&of_the_user[i], text))
			return fail_for(&of_the_user[i], url, text, err);
	if (status == 401 || status == 403 || has_code_of(&of_credentials, text))
		return fail_for(&of_credentials, url, text, err);

	memcpy(quote, text, strnlen(text, QUOTED_BYTES));
	for (char *at = quote; (at = strchr(at, '\n'));)
		*at = ' ';
	op_error_set(err, 0, "%s answered with status %ld: %s", url, status, quote);
	if (status >= 500 || status == 408 || status == 429)
		return op_hint(err, -EAGAIN, "Check that every shard is up, and try again.");
	return op_hint(
		err, -EIO,
		"Check the URL, and that opimport --fleet has made the tables on every shard.");
}
