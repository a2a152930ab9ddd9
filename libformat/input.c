// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/input.h"

int op_inputs_add(op_inputs *inputs, struct op_input *input, struct op_error *err)
{
	if (op_array_push(inputs, input))
		return 0;
	op_input_close(input);
	return op_fail_memory(err);
}

void op_inputs_close(op_inputs *inputs)
{
	for (size_t i = 0; i < inputs->len; i++)
		op_input_close(inputs->items[i]);
	op_array_deinit(inputs);
}
