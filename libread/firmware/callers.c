// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/callers.h"

#include "libimage/symbols/names.h"
#include "libread/firmware/call_site.h"

static uint64_t key_of(const struct op_binary *binary, uint64_t address)
{
	uint64_t key;

	return op_binary_address_key(binary, address, &key) ? key : UINT64_MAX;
}

static int name_sampled_functions(struct op_binary *binary, const struct op_pc_samples *samples,
				  struct op_error *err, struct op_name_list *functions)
{
	const size_t count = samples->contexts.len;
	OP_AUTO_FREE uint64_t *keys = calloc(count + 1, sizeof(*keys));

	if (!keys)
		return op_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		keys[i] = key_of(binary, samples->contexts.items[i].address);
	return op_binary_name_keys(binary, OP_IMAGE_FILE, "", keys, op_sort_unique_u64(keys, count),
				   err, functions);
}

/* The last of @functions that starts at or before @key, if it covers @key; or NULL. */
static const struct op_name *function_at(const struct op_name_list *functions, uint64_t key)
{
	const struct op_name *items = functions->names.items;
	const size_t after = OP_SEARCH(i, functions->names.len, items[i].start <= key);

	return after && key - items[after - 1].start < items[after - 1].size ? &items[after - 1] :
									       NULL;
}

int op_find_callers(struct op_binary *binary, struct op_error *err, struct op_pc_samples *samples)
{
	const struct op_elf *elf = op_binary_elf(binary);
	OP_AUTO(op_name_list_deinit) struct op_name_list functions = { 0 };

	if (!op_can_decode_calls(elf))
		return op_hint(
			err, op_fail(err, ENOTSUP, "--lr cannot check the calls of %s", elf->path),
			"It knows those of 32-bit ARM, arm64 and RISC-V. Leave it out.");
	OP_TRY(name_sampled_functions(binary, samples, err, &functions));
	for (size_t i = 0; i < samples->contexts.len; i++) {
		struct op_pc_context *context = &samples->contexts.items[i];
		const struct op_name *sampled =
			function_at(&functions, key_of(binary, context->address));
		struct op_call_site call;

		/* A function that has called itself keeps that link after the call has returned. */
		if (sampled && op_call_site_before(elf, context->link, &call) &&
		    key_of(binary, call.target) == sampled->start &&
		    function_at(&functions, key_of(binary, call.address)) != sampled)
			context->caller = call.address;
	}
	return 0;
}
