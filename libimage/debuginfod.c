// SPDX-License-Identifier: GPL-2.0-or-later
/* libdebuginfod pulls in curl and thirty more libraries, so it is loaded on the first fetch. */
#include "libimage/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>

#define SYMBOL(library, name) ((__typeof__(name) *)dlsym(library, #name))

struct op_debuginfod {
	pthread_mutex_t lock;
	bool load_tried;
	void *library;
	debuginfod_client *client;
};

struct op_debuginfod *op_debuginfod_create(void)
{
	const char *urls = secure_getenv("DEBUGINFOD_URLS");
	struct op_debuginfod *debuginfod =
		urls && urls[strspn(urls, " \t\n")] ? calloc(1, sizeof(*debuginfod)) : NULL;

	if (debuginfod)
		pthread_mutex_init(&debuginfod->lock, NULL);
	return debuginfod;
}

void op_debuginfod_destroy(struct op_debuginfod *debuginfod)
{
	if (!debuginfod)
		return;
	/* There is no dlclose(): the libraries that came with libdebuginfod have exit handlers. */
	if (debuginfod->client)
		SYMBOL(debuginfod->library, debuginfod_end)(debuginfod->client);
	pthread_mutex_destroy(&debuginfod->lock);
	free(debuginfod);
}

static void load(struct op_debuginfod *debuginfod)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_LOCAL);

	debuginfod->load_tried = true;
	debuginfod->library = library;
	if (library && SYMBOL(library, debuginfod_begin) && SYMBOL(library, debuginfod_end) &&
	    SYMBOL(library, debuginfod_find_executable) &&
	    SYMBOL(library, debuginfod_find_debuginfo))
		debuginfod->client = SYMBOL(library, debuginfod_begin)();
}

int op_debuginfod_fetch(struct op_debuginfod *debuginfod, const struct op_packed_key *key,
			char **path)
{
	const struct op_id build = op_id_of_build(&key->image);
	int fd = -1;

	if (build.kind != OP_ID_BUILD_ID)
		return -1;
	pthread_mutex_lock(&debuginfod->lock);
	if (!debuginfod->load_tried)
		load(debuginfod);
	if (debuginfod->client) {
		__typeof__(debuginfod_find_executable) *find =
			key->role == OP_PACKED_BINARY ?
				SYMBOL(debuginfod->library, debuginfod_find_executable) :
				SYMBOL(debuginfod->library, debuginfod_find_debuginfo);

		fd = find(debuginfod->client, build.bytes, build.len, path);
	}
	pthread_mutex_unlock(&debuginfod->lock);
	return OP_MAX(fd, -1);
}
