// SPDX-License-Identifier: GPL-2.0-or-later
/* libcurl brings in thirty libraries, so it is loaded only when a URL is used. */
#include "libread/fleet/http.h"

#include <ctype.h>
#include <curl/curl.h>
#include <dlfcn.h>

#include "libread/fleet/refusal.h"
#include "libread/fleet/settings.h"
#include "libutil/text.h"

#define CURL_FUNCTIONS(X) \
	X(easy_init) \
	X(easy_cleanup) \
	X(easy_setopt) \
	X(easy_perform) \
	X(easy_getinfo) \
	X(easy_strerror) \
	X(mime_init) \
	X(mime_free) \
	X(mime_addpart) \
	X(mime_name) \
	X(mime_filename) \
	X(mime_data)
#define DECLARE(name) __typeof__(curl_##name) *(name);
#define LOAD(name) \
	fleet->name = library ? dlsym(library, "curl_" #name) : NULL; \
	whole &= fleet->name != NULL;
#define SET(fleet, option, value) \
	((fleet)->easy_setopt((fleet)->curl, CURLOPT_##option, value) == CURLE_OK)

enum { CONNECT_SECONDS = 10, DEFAULT_SECONDS = 300, MAX_SECONDS = 86400 };

struct op_fleet {
	const char *url;
	CURL *curl;
	struct op_fleet_settings settings;
	char problem[CURL_ERROR_SIZE];
	CURL_FUNCTIONS(DECLARE)
};

/* These messages do not quote the URL, because it may contain a password. */
static int check_url(const char *url, struct op_error *err)
{
	const char *rest = op_skip_prefix(url, "http://") ?: op_skip_prefix(url, "https://");
	const char *query = strchr(url, '?');
	const char *database = query ? op_skip_prefix(query, "?database=") : "";

	if (!rest || !*rest || *rest == '/' || *rest == '?')
		return op_hint(err,
			       op_fail(err, EINVAL,
				       "a fleet's URL must be http:// or https:// and then a host"),
			       "Give the address of ClickHouse's HTTP interface, with its port.");
	if (strpbrk(rest, "@#&; ") || !database)
		return op_hint(
			err,
			op_fail(err, EINVAL,
				"a fleet's URL may hold no credentials, and no parameter but ?database=NAME"),
			"Set OPSAMPLE_FLEET_USER and OPSAMPLE_FLEET_PASSWORD, or use ~/.netrc.");
	return 0;
}

static size_t receive(char *data, size_t size, size_t count, void *context)
{
	struct op_buffer *answer = context;

	op_buffer_add(answer, data, size * count);
	return answer->failed ? 0 : size * count;
}

static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

static int configure(struct op_fleet *fleet, struct op_error *err)
{
	const char *timeout = variable("OPSAMPLE_FLEET_TIMEOUT");
	const char *user = variable("OPSAMPLE_FLEET_USER");
	const char *password = variable("OPSAMPLE_FLEET_PASSWORD");
	const char *netrc = variable("NETRC"), *authorities = variable("SSL_CERT_FILE");
	uint64_t seconds = DEFAULT_SECONDS;

	if (timeout && (!op_parse_u64(timeout, 10, &seconds) || !seconds || seconds > MAX_SECONDS))
		return op_fail(err, EINVAL, "OPSAMPLE_FLEET_TIMEOUT must be 1 to %d seconds",
			       MAX_SECONDS);
	fleet->curl = fleet->easy_init();
	if (!fleet->curl || !SET(fleet, ERRORBUFFER, fleet->problem) ||
	    !SET(fleet, WRITEFUNCTION, receive) || !SET(fleet, TIMEOUT, (long)seconds) ||
	    !SET(fleet, CONNECTTIMEOUT, (long)CONNECT_SECONDS) ||
	    !SET(fleet, NETRC, (long)(password ? CURL_NETRC_IGNORED : CURL_NETRC_OPTIONAL)) ||
	    (netrc && !SET(fleet, NETRC_FILE, netrc)) ||
	    (authorities && !SET(fleet, CAINFO, authorities)) ||
	    ((user || password) && !SET(fleet, USERNAME, user ?: "default")) ||
	    (password && !SET(fleet, PASSWORD, password)))
		return op_fail(err, EIO, "cannot set up libcurl for %s", fleet->url);
	return 0;
}

int op_fleet_connect(const char *url, struct op_error *err, struct op_fleet **ret)
{
	OP_TRY(check_url(url, err));

	OP_AUTO(op_fleet_disconnect_at) struct op_fleet *fleet = calloc(1, sizeof(*fleet));
	const int flags = RTLD_LAZY | RTLD_LOCAL;
	bool whole = true;

	if (!fleet)
		return op_fail_memory(err);
	/* libcurl is never unloaded, because the libraries that it loads register exit handlers. */
	void *library = dlopen("libcurl.so.4", flags) ?: dlopen("libcurl-gnutls.so.4", flags);

	CURL_FUNCTIONS(LOAD)
	if (!whole)
		return op_hint(err,
			       op_fail(err, ENOENT, "cannot load libcurl, which a fleet needs"),
			       "Install libcurl4, 7.56 or later.");
	fleet->url = url;
	OP_TRY(configure(fleet, err));
	*ret = OP_TAKE(fleet);
	return 0;
}

void op_fleet_disconnect(struct op_fleet *fleet)
{
	if (fleet && fleet->curl)
		fleet->easy_cleanup(fleet->curl);
	free(fleet);
}

static void add_encoded(struct op_buffer *url, const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		op_buffer_printf(url, *at < 128 && isalnum(*at) ? "%c" : "%%%02X", *at);
}

static bool attach(struct op_fleet *fleet, const struct op_fleet_list *list, curl_mime *form,
		   struct op_buffer *url)
{
	curl_mimepart *part = fleet->mime_addpart(form);
	const struct op_buffer *rows = list->rows;

	op_buffer_printf(url, "&%s_format=RowBinary&%s_structure=", list->name, list->name);
	add_encoded(url, list->columns);
	return part && !rows->failed && !fleet->mime_name(part, list->name) &&
	       !fleet->mime_filename(part, list->name) &&
	       !fleet->mime_data(part, rows->len ? (const char *)rows->data : "", rows->len);
}

static int perform(struct op_fleet *fleet, struct op_error *err, struct op_buffer *answer)
{
	long status = 0;

	fleet->problem[0] = 0;
	answer->len = 0;
	CURLcode code = fleet->easy_perform(fleet->curl);

	if (answer->failed)
		return op_fail_memory(err);
	const char *problem = fleet->problem[0] ? fleet->problem : fleet->easy_strerror(code);

	if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
		return op_hint(
			err, op_fail(err, EACCES, "cannot trust %s: %s", fleet->url, problem),
			"Use the host name that its certificate has, and set SSL_CERT_FILE to the authority that signed it.");
	if (code != CURLE_OK)
		return op_hint(
			err,
			op_fail(err, EAGAIN, "no whole answer from %s: %s", fleet->url, problem),
			"Check the URL and the server, and try again.");
	fleet->easy_getinfo(fleet->curl, CURLINFO_RESPONSE_CODE, &status);
	return status == 200 ?
		       0 :
		       op_fleet_fail_refusal(fleet->url, status, op_buffer_text(answer), err);
}

static int post(struct op_fleet *fleet, const char *sql, const struct op_buffer *rows,
		const struct op_fleet_list *lists, struct op_error *err, struct op_buffer *answer)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer url = { 0 };
	curl_mime *form = lists ? fleet->mime_init(fleet->curl) : NULL;
	bool ready = !(rows && rows->failed);

	/* With this parameter, an error comes in the HTTP status rather than after some rows. */
	op_buffer_printf(&url, "%s%cwait_end_of_query=1", fleet->url,
			 strchr(fleet->url, '?') ? '&' : '?');
	op_fleet_settings_add_to_url(&fleet->settings, sql, &url);
	if (rows || lists) {
		op_buffer_printf(&url, "&query=");
		add_encoded(&url, sql);
	}
	for (const struct op_fleet_list *list = lists; ready && list && list->name; list++)
		ready = form && attach(fleet, list, form, &url);
	if (lists)
		ready = ready && SET(fleet, POSTFIELDS, NULL) && SET(fleet, MIMEPOST, form);
	else
		ready = ready &&
			SET(fleet, POSTFIELDSIZE_LARGE,
			    (curl_off_t)(rows ? rows->len : strlen(sql))) &&
			SET(fleet, POSTFIELDS, rows ? (const char *)rows->data : sql);
	ready = ready && SET(fleet, URL, op_buffer_text(&url)) && !url.failed &&
		SET(fleet, WRITEDATA, answer);

	int result = ready ? perform(fleet, err, answer) : op_fail_memory(err);

	fleet->mime_free(form);
	return result;
}

static int ask_for_settings(struct op_fleet *fleet, struct op_error *err, struct op_buffer *answer)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer query = { 0 };

	op_fleet_settings_add_query(&query);
	const char *sql = op_buffer_text(&query);

	if (query.failed)
		return op_fail_memory(err);
	int result = post(fleet, sql, NULL, NULL, err, answer);

	if (result < 0 && op_fleet_settings_avoid_cache(op_buffer_text(answer), &fleet->settings))
		result = post(fleet, sql, NULL, NULL, err, answer);
	OP_TRY(result);
	if (op_fleet_settings_parse(op_buffer_text(answer), &fleet->settings))
		return 0;
	return op_hint(err,
		       op_fail(err, EBADMSG, "%s does not answer as ClickHouse does", fleet->url),
		       "Give the address of ClickHouse's HTTP interface, with its port.");
}

int op_fleet_request(struct op_fleet *fleet, const char *sql, const struct op_buffer *rows,
		     const struct op_fleet_list *lists, struct op_error *err,
		     struct op_buffer *answer)
{
	if (!fleet->settings.answered)
		OP_TRY(ask_for_settings(fleet, err, answer));
	return post(fleet, sql, rows, lists, err, answer);
}
