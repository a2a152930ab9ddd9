// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stack is written as letters, outermost first. Capitals are a runtime's functions, digits are
 * generated code, and the rest is code in a file.
 */
#include <ctype.h>

#include "libformat/runtime_frames.h"
#include "libprofile/model/frame_choice.h"
#include "libutil/cleanup.h"
#include "tests/unit/unit.h"

static void assert_view(const char *runtime, const char *stored, enum op_frame_choice choice,
			const char *expected)
{
	const char *anonymous = "anon (tgid:1 range:0x1000-0x2000)";
	const struct op_frame_image images[] = {
		{ op_id_make(OP_ID_BUILD_ID, "id", 2), "/bin/program" },
		{ op_runtime_image(runtime).id, runtime },
		{ op_synthetic_id(anonymous, NULL, 0), anonymous },
	};
	struct op_node nodes[32];
	struct op_block block = { OP_BLOCK_STACKS, .images = images,
				  .image_count = OP_COUNT_OF(images), .nodes = nodes,
				  .node_count = strlen(stored) };
	OP_AUTO(op_array_deinit_at) op_chosen_nodes storage = { 0 };
	char shown[32] = "";
	size_t start = sizeof(shown) - 1;

	for (uint32_t i = 0; stored[i]; i++)
		nodes[i] = (struct op_node){ i ? i - 1 : OP_NO_PARENT,
					     isupper(stored[i]) ? 1 : 2 * !!isdigit(stored[i]),
					     (uint8_t)stored[i] };
	assert_true(op_choose_frames(&block, choice, &storage));
	for (uint32_t at = (uint32_t)block.node_count - 1; at != OP_NO_PARENT;
	     at = block.nodes[at].parent)
		shown[--start] = (char)block.nodes[at].key;
	assert_string_equal(shown + start, expected);
}

static void assert_views(const char *image, const char *stored, const char *all,
			 const char *runtime, const char *native)
{
	assert_view(image, stored, OP_FRAMES_ALL, all);
	assert_view(image, stored, OP_FRAMES_RUNTIME, runtime);
	assert_view(image, stored, OP_FRAMES_NATIVE, native);
}

TEST(functions_take_the_place_of_their_hosts)
{
	assert_views("[python]", "meABceCzk", "mABcCzk", "ABC", "mecezk");
	assert_views("[python]", "meAB", "mAB", "AB", "me");
	assert_views("[java]", "m1A2BC3s", "mABC3s", "ABC", "m123s");
}

TEST(a_stack_without_them_stays_native)
{
	assert_views("[python]", "mgk", "mgk", "mgk", "mgk");
}

TEST(functions_beyond_a_cut_have_no_host)
{
	assert_views("[python]", "ABceCz", "ABcCz", "ABC", "cez");
	assert_views("[python]", "Az", "Az", "A", "z");
	assert_views("[python]", "eA", "A", "A", "e");
}

TEST(only_pythons_trampolines_are_hidden_with_the_host)
{
	assert_view("[python]", "m1eAc2eB", OP_FRAMES_ALL, "mAcB");
	assert_view("[node]", "m1eA", OP_FRAMES_ALL, "m1A");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_take_the_place_of_their_hosts),
		cmocka_unit_test(a_stack_without_them_stays_native),
		cmocka_unit_test(functions_beyond_a_cut_have_no_host),
		cmocka_unit_test(only_pythons_trampolines_are_hidden_with_the_host),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
