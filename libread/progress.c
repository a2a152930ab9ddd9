// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/progress.h"

struct watched {
	struct op_input input;
	struct op_progress *progress;
	size_t index, total;
};

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	return input->wrapped->read_index(input->wrapped, sink, err);
}

static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	struct watched *watched = OP_CONTAINER_OF(input, struct watched, input);
	int result = input->wrapped->read_data(input->wrapped, sink, err);

	watched->progress->advance(watched->progress, watched->index + 1, watched->total);
	return result;
}

static void close_watched(struct op_input *input)
{
	struct watched *watched = OP_CONTAINER_OF(input, struct watched, input);

	/* Inputs outside the requested time span are never read, so complete the progress here. */
	watched->progress->advance(watched->progress, watched->total, watched->total);
	op_input_close(input->wrapped);
	free(watched);
}

int op_inputs_watch(op_inputs *inputs, struct op_progress *progress, struct op_error *err)
{
	for (size_t i = 0; progress && i < inputs->len; i++) {
		struct op_input *inner = inputs->items[i];
		struct watched *watched = malloc(sizeof(*watched));

		if (!watched)
			return op_fail_memory(err);
		*watched = (struct watched){
			{ inner->name, read_index, read_data, close_watched, .wrapped = inner },
			progress,
			i,
			inputs->len,
		};
		inputs->items[i] = &watched->input;
	}
	return 0;
}
