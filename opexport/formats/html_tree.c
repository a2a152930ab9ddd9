// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/formats/html_tree.h"

enum role { FUNCTION, INLINED, APPLICATION, IMAGE, CUT };

static const char *const role_names[] = {
	[FUNCTION] = "function", [INLINED] = "function", [APPLICATION] = "application",
	[IMAGE] = "image",	 [CUT] = "cut",
};

struct entry {
	enum role role;
	const struct op_image_ref
		*image_ref; /* NULL for CUT, and for an owner in the role of APPLICATION */
	const char *name;
};

/*
 * The number of the page's root node. The root is never written, so put_node() returns this to
 * report failure.
 */
enum { ROOT = 0 };

void html_tree_deinit(struct html_tree *tree)
{
	op_dict_deinit(&tree->entries);
	op_array_deinit(&tree->numbers);
}

/*
 * Write a node and return its number, or ROOT when memory runs out. Nodes with the same role and
 * @identity share an entry.
 */
static uint32_t put_node(struct html_tree *tree, uint32_t parent, struct entry entry,
			 const void *identity, struct op_tally self)
{
	struct op_json *json = tree->json;
	uintptr_t key[] = { entry.role, (uintptr_t)identity };
	struct entry *known = op_dict_add(&tree->entries, key, sizeof(key), NULL);

	if (!known)
		return ROOT;
	*known = entry;
	op_json_uint(json, NULL, tree->node_count - parent);
	op_json_uint(json, NULL, op_dict_entry_of(known)->index + 1);
	op_json_uint(json, NULL, self.count);
	if (self.count)
		op_json_uint(json, NULL, self.weight);
	return tree->node_count++;
}

static uint32_t put_group(struct html_tree *tree, uint32_t parent, enum role role,
			  const struct op_image_ref *image_ref)
{
	struct entry entry = { role, image_ref,
			       image_ref ? op_base_name(image_ref->path) : "[cut short]" };

	return put_node(tree, parent, entry, image_ref, (struct op_tally){ 0 });
}

static uint32_t put_root(struct html_tree *tree, const struct op_call_root *root)
{
	if (!root->owner)
		return put_group(tree, ROOT, APPLICATION, root->app);
	return put_node(tree, ROOT, (struct entry){ APPLICATION, .name = root->owner->label },
			root->owner, (struct op_tally){ 0 });
}

/* Write the calls below @root as descendants of the page's node @top. */
static bool put_calls(struct html_tree *tree, const struct op_call_root *root, uint32_t top)
{
	OP_AUTO(op_dict_deinit) struct op_dict images = { .value_size = sizeof(uint32_t) };
	const struct op_call_tree *calls = &tree->job->tree;
	struct op_call_walk walk = { .top = root->node, .node = OP_CALL_NONE };
	uint32_t *numbers = tree->numbers.items;

	numbers[root->node] = top;
	while (op_call_walk_next(calls, &walk) && op_output_continue(&tree->job->out)) {
		const struct op_call_node *node = &calls->nodes.items[walk.node];
		const struct op_call_function *function = node->function;

		if (walk.leaving || !function)
			continue;
		uint32_t parent = numbers[node->parent];

		if (root->state == OP_STACK_NONE) {
			uintptr_t key = (uintptr_t)function->image_ref;
			uint32_t *image = op_dict_add(&images, &key, sizeof(key), NULL);

			if (image && !*image)
				*image = put_group(tree, top, IMAGE, function->image_ref);
			if (!image || !*image)
				return false;
			parent = *image;
		}
		struct entry entry = { function->inlined ? INLINED : FUNCTION, function->image_ref,
				       function->label };

		numbers[walk.node] = put_node(tree, parent, entry, function, node->self);
		if (numbers[walk.node] == ROOT)
			return false;
	}
	return true;
}

bool html_tree_put_nodes(struct html_tree *tree, const struct op_profile_event *event)
{
	const struct op_call_tree *calls = &tree->job->tree;
	const struct op_call_root *last = NULL;
	uint32_t app_node = ROOT;

	tree->entries.value_size = sizeof(struct entry);
	tree->node_count = 1;
	if (!op_array_reserve(&tree->numbers, calls->nodes.len))
		return false;
	op_json_begin_array(tree->json, "nodes");
	for (size_t i = 0; i < calls->roots.len; i++) {
		const struct op_call_root *root = &calls->roots.items[i];

		if (calls->profile->classes.items[root->class_index].event != event ||
		    !calls->nodes.items[root->node].inclusive.count)
			continue;
		if (!last || root->owner != last->owner || (!root->owner && root->app != last->app))
			app_node = put_root(tree, root);
		last = root;
		uint32_t top = root->state == OP_STACK_CUT ? put_group(tree, app_node, CUT, NULL) :
							     app_node;

		if (app_node == ROOT || top == ROOT || !put_calls(tree, root, top))
			return false;
	}
	op_json_end_array(tree->json);
	op_json_uint(tree->json, "node_count", tree->node_count);
	return true;
}

static bool is_application(const struct html_tree *tree, const struct op_image_ref *image_ref)
{
	const struct op_call_tree *calls = &tree->job->tree;

	for (size_t i = 0; i < calls->roots.len; i++) {
		const struct op_image_ref *app = calls->roots.items[i].app;

		if (app->image == image_ref->image || !strcmp(app->path, image_ref->path))
			return true;
	}
	return false;
}

/* Classify @entry. The page draws each kind in its own colour. */
static const char *kind_of(const struct html_tree *tree, const struct entry *entry)
{
	if (entry->role == APPLICATION || entry->role == CUT)
		return "group";
	switch (entry->image_ref->image->about.kind) {
	case OP_IMAGE_KERNEL:
	case OP_IMAGE_MODULE:
	case OP_IMAGE_BPF:
		return "kernel";
	case OP_IMAGE_ANON:
	case OP_IMAGE_RUNTIME:
		return "jit";
	default:
		return is_application(tree, entry->image_ref) ? "program" : "library";
	}
}

/* Write a "place": the role, kind and image path that many entries share, and refer to by index. */
static void put_place(const struct html_tree *tree, const struct entry *entry)
{
	struct op_json *json = tree->json;

	op_json_begin_object(json, NULL);
	op_json_string(json, "role", role_names[entry->role]);
	op_json_bool(json, "inlined", entry->role == INLINED);
	op_json_string(json, "kind", kind_of(tree, entry));
	op_json_string(json, "path", entry->image_ref ? entry->image_ref->path : "");
	op_json_end_object(json);
}

bool html_tree_put_functions(struct html_tree *tree)
{
	OP_AUTO(op_dict_deinit) struct op_dict places = { .value_size = sizeof(struct entry) };
	struct op_json *json = tree->json;

	op_json_newline(json, 0);
	op_json_begin_array(json, "functions");
	for (size_t i = 0; i < op_dict_len(&tree->entries); i++) {
		const struct entry *entry = op_dict_at(&tree->entries, i);
		uintptr_t key[] = { entry->role, (uintptr_t)entry->image_ref };
		struct entry *place = op_dict_add(&places, key, sizeof(key), NULL);

		if (!place)
			return false;
		*place = *entry;
		op_json_begin_array(json, NULL);
		op_json_string(json, NULL, entry->name);
		op_json_uint(json, NULL, op_dict_entry_of(place)->index);
		op_json_end_array(json);
	}
	op_json_end_array(json);
	op_json_newline(json, 0);
	op_json_begin_array(json, "places");
	for (size_t i = 0; i < op_dict_len(&places); i++)
		put_place(tree, op_dict_at(&places, i));
	op_json_end_array(json);
	return true;
}
