// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Poses as Python 3.11, for a C library that no real one here is built with. It runs the function
 * "work" of "pretend.py" for half a second. With an argument, it keeps its thread state to itself.
 */
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#include "libcollect/runtimes/python/table.h"

static const struct op_python_table tables[] = {
#include "libcollect/runtimes/python/tables.inc"
};
static const struct op_python_table *const table = &tables[11 - 9];

const unsigned long Py_Version = 0x030b00f0;

static char thread[256], frame[256], code[256], name[256], file[256], code_type[256], str_type[256];

static void put(char *object, int offset, uintptr_t value)
{
	memcpy(object + offset, &value, sizeof(value));
}

static uintptr_t make_str(char *str, const char *text)
{
	put(str, table->object_type, (uintptr_t)str_type);
	put(str, table->str_length, strlen(text));
	put(str, table->str_state,
	    1U << table->str_compact_bit | 1U << table->str_ascii_bit | 1U << table->str_width_bit);
	memcpy(str + table->str_ascii_data, text, strlen(text) + 1);
	return (uintptr_t)str;
}

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void)
{
	char cframe[32] = { 0 };

	put(cframe, table->cframe_frame, (uintptr_t)frame);
	put(thread, table->thread_cframe, (uintptr_t)cframe);
	while (clock() < CLOCKS_PER_SEC / 2) {
		for (volatile int i = 0; i < 1000000; i++)
			;
	}
	put(thread, table->thread_cframe, 0);
}

int main(int argc, char **argv)
{
	pthread_key_t key;

	(void)argv;
	put(code_type, table->type_size, table->code_size);
	put(str_type, table->type_flags, 1UL << table->str_type_bit);
	put(code, table->object_type, (uintptr_t)code_type);
	put(code, table->code_name, make_str(name, "work"));
	put(code, table->code_file, make_str(file, "pretend.py"));
	put(frame, table->frame_code, (uintptr_t)code);
	put(frame, table->frame_entry, table->entry_value);
	put(thread, table->thread_id, (uintptr_t)pthread_self());
	if (argc == 1 && (pthread_key_create(&key, NULL) || pthread_setspecific(key, thread)))
		return 1;
	_PyEval_EvalFrameDefault();
	return 0;
}
