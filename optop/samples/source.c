// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/samples/source.h"

void source_set_options(const struct load_request *request, struct op_profile_options *options)
{
	options->detail = OP_DETAIL_STACKS;
	options->by = request->by;
	options->split_every_axis = true;
	options->merge.libraries = true;
	for (int axis = 0; axis < OP_AXIS_COUNT; axis++)
		options->merge.axes[axis] = axis != OP_AXIS_STATE || !request->by_state;
}

int source_poll(struct pollfd *fds, size_t count, struct op_error *err)
{
	if (TEMP_FAILURE_RETRY(poll(fds, count, -1)) < 0)
		return op_fail_errno(err, "cannot wait for a key");
	return 0;
}

void source_close(struct source *source)
{
	if (!source)
		return;
	op_buffer_deinit(&source->title);
	op_buffer_deinit(&source->output);
	op_close_at(&source->signals);
	source->close(source);
}
