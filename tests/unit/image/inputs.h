// SPDX-License-Identifier: GPL-2.0-or-later
/* Building ELF inputs in a test's scratch directory, and asking about them. */
#pragma once

#include "libimage/binary.h"
#include "libimage/symbols/lookup.h"
#include "libimage/symbols/names.h"
#include "tests/unit/scratch.h"

#define AUTO_BINARY OP_AUTO(op_binary_close_at) struct op_binary

#define shell(...) assert_true(try_shell(__VA_ARGS__))

static inline OP_PRINTF(1) bool try_shell(const char *format, ...)
{
	char command[2048];
	va_list arguments;

	va_start(arguments, format);
	assert_in_range(vsnprintf(command, sizeof(command), format, arguments), 1,
			sizeof(command) - 1);
	va_end(arguments);
	return system(command) == 0; // NOLINT(cert-env33-c): the commands are the tests' own
}

static inline void need_tool(const char *name)
{
	if (!try_shell("command -v %s >/dev/null", name))
		skip_because("%s is not installed", name);
}

static inline void write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

static inline struct op_binary *open_binary(const char *path)
{
	struct op_binary *binary;
	struct op_error err;

	assert_ok(op_binary_open(path, &err, &binary));
	return binary;
}

static inline uint64_t address_of(struct op_binary *binary, const char *name)
{
	struct op_symbol symbol;
	struct op_error err;

	assert_ok(op_binary_find_symbol(binary, "", name, &err, &symbol));
	return symbol.address;
}

static inline uint64_t key_of(const char *path, const char *name)
{
	AUTO_BINARY *binary = open_binary(path);
	uint64_t key;

	assert_true(op_binary_address_key(binary, address_of(binary, name), &key));
	return key;
}

/** The name of one key, or "". Valid until the next call. */
static inline const char *name_of(struct op_binary *binary, enum op_image_kind kind,
				  const char *root, uint64_t key)
{
	OP_AUTO(op_name_list_deinit) struct op_name_list list = { 0 };
	static char name[256];
	struct op_error err;

	assert_ok(op_binary_name_keys(binary, kind, root, &key, 1, &err, &list));
	if (!list.names.len)
		return "";
	assert_int_equal(list.names.len, 1);
	assert_true(key - list.names.items[0].start < list.names.items[0].size);
	snprintf(name, sizeof(name), "%s", list.names.items[0].name);
	return name;
}

static inline const char *name_in_file(const char *path, const char *root, uint64_t key)
{
	AUTO_BINARY *binary = open_binary(path);

	return name_of(binary, OP_IMAGE_FILE, root, key);
}

/** Build a library that exports `shown` but not `inner`. Each @variant is a different build. */
static inline void build_library(const char *path, int variant, const char *flags)
{
	write_text("library.c", "static int inner(int x)\n"
				"{ enum { N = VARIANT } n = N; return x * n; }\n"
				"int shown(int x)\n"
				"{ return inner(x) + 1; }\n");
	shell("cc -g -shared -fPIC -nostdlib -Wl,--build-id -DVARIANT=%d %s library.c -o %s",
	      1000 + variant, flags, path);
}
