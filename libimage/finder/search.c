// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The searches that finder.h declares: trying each place in turn, and checking each file that turns
 * up against the wanted image.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "libimage/debug_file.h"
#include "libimage/elf/zip.h"
#include "libimage/finder/compressed.h"
#include "libimage/finder/places.h"
#include "libimage/identity.h"
#include "libimage/internal.h"
#include "libimage/root.h"
#include "libutil/file.h"
#include "libutil/text.h"

struct search {
	struct op_finder *finder;
	const struct op_wanted_image *wanted;
	struct op_error *err;
	struct op_found_image found;
};

void op_found_image_deinit(struct op_found_image *found)
{
	op_binary_close(found->binary);
	free(found->path);
	*found = (struct op_found_image){ .root = "" };
}

static bool keys_are_file_offsets(const struct op_image *image)
{
	return image->kind == OP_IMAGE_FILE || image->kind == OP_IMAGE_VDSO;
}

/*
 * Can the remaining places be skipped? Not when only a debug file has been found, since the binary
 * itself may still turn up.
 */
static bool is_finished(const struct search *s)
{
	return s->found.ambiguous || (s->found.binary && !s->found.debug_only);
}

static int set_result(struct search *s, const struct op_binary *binary, enum op_find_status status)
{
	char *path = strdup(binary->host_path);

	if (!path)
		return op_fail_memory(s->err);
	op_found_image_deinit(&s->found);
	s->found.status = status;
	s->found.path = path;
	s->found.id = binary->image.id;
	return 0;
}

/* Make *@candidate the result of the search, which takes ownership of it. */
static int use_binary(struct search *s, struct op_binary **candidate, bool debug_only)
{
	const struct op_image *image = s->wanted->image;
	struct op_binary *binary = *candidate;
	struct stat status;

	if (debug_only && keys_are_file_offsets(image)) {
		/*
		 * Use the recorded segments: a debug file's own program headers do not say where
		 * the code was in the original file.
		 */
		binary->image.segment_count = image->segment_count;
		binary->image.segments =
			op_arena_copy(&binary->arena, image->segments,
				      image->segment_count * sizeof(*image->segments));
		if (!binary->image.segments)
			return op_fail_memory(s->err);
	}
	if (!s->wanted->foreign) {
		binary->image.id = image->id;
		binary->image.former = image->former;
	}
	OP_TRY(set_result(s, binary, OP_FIND_FOUND));
	binary->suppliers = &s->finder->suppliers;
	binary->kernel_keys_from_text = s->wanted->foreign;
	op_binary_set_debug_places(binary, &s->finder->debug_places);
	s->found.binary = OP_TAKE(*candidate);
	s->found.debug_only = debug_only;
	s->found.time_differs = s->wanted->foreign && image->mtime &&
				fstat(binary->elf.fd, &status) == 0 &&
				(uint64_t)status.st_mtime != image->mtime;
	return 0;
}

/*
 * Open *@fd as a binary, which then owns the descriptor. *@ret stays NULL if the file is not ELF.
 */
static int open_candidate(struct search *s, int *fd, const char *path, const char *host_path,
			  struct op_binary **ret)
{
	int result = op_binary_open_fd(*fd, path, s->err, ret);

	if (result < 0)
		return result == -ENOMEM ? result : 0;
	op_take_fd(fd);
	(*ret)->owns_fd = true;
	(*ret)->host_path = op_arena_strdup(&(*ret)->arena, host_path);
	return (*ret)->host_path ? 0 : op_fail_memory(s->err);
}

static int try_open_file(struct search *s, int *fd, const char *path, const char *host_path,
			 bool outside_root)
{
	const struct op_image *image = s->wanted->image;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;

	OP_TRY(open_candidate(s, fd, path, host_path, &binary));
	if (!binary)
		return 0;
	binary->outside_root = outside_root;

	const enum op_fit fit = op_binary_fit(binary, image);
	const bool debug_only = fit == OP_FIT_ADDRESSES || op_elf_is_debug_only(&binary->elf);

	if (debug_only &&
	    (s->found.binary || (keys_are_file_offsets(image) && !image->segment_count)))
		return 0;
	if (!s->wanted->foreign && fit == OP_FIT_NONE)
		return s->found.status == OP_FIND_MISSING ?
			       set_result(s, binary, OP_FIND_MISMATCH) :
			       0;
	if (!is_finished(s))
		return use_binary(s, &binary, debug_only);
	if (!op_id_equal(&binary->image.id, &s->found.id)) {
		op_found_image_deinit(&s->found);
		s->found.ambiguous = true;
	}
	return 0;
}

/*
 * Try the member @name of the zip at @path. It is copied to memory, because the libraries that read
 * DWARF, and oparchive, take whole files.
 */
static int try_zip_member(struct search *s, const char *path, const char *name, bool outside_root)
{
	char host_path[PATH_MAX], label[2 * PATH_MAX + sizeof(OP_ZIP_SEPARATOR)];
	OP_AUTO_CLOSE int zip =
		op_open_in_root(outside_root ? "" : s->finder->root, path, host_path);
	struct op_zip_member member;

	if (zip < 0 || is_finished(s) || !op_zip_member_named(zip, name, &member))
		return 0;
	OP_AUTO_CLOSE int copy = memfd_create("opsample-member", MFD_CLOEXEC);

	snprintf(label, sizeof(label), "%s" OP_ZIP_SEPARATOR "%s", host_path, member.name);
	if (copy < 0 || op_copy_range(zip, member.offset, copy, 0, member.size) < 0)
		return op_fail_errno(s->err, "cannot read %s", label);
	return try_open_file(s, &copy, label, label, true);
}

static bool is_compressed_module(const char *path)
{
	return path[op_uncompressed_name_length(path)] != '\0';
}

static int try_compressed_module(struct search *s, int fd, const char *path, const char *host_path,
				 bool outside_root)
{
	OP_AUTO_CLOSE int copy = op_unpack_module(fd, path);

	if (copy < 0)
		return errno == ENOEXEC ? 0 : op_fail_errno(s->err, "cannot unpack %s", host_path);
	return try_open_file(s, &copy, path, host_path, outside_root);
}

static int try_file(struct search *s, const char *path, bool outside_root)
{
	char host_path[PATH_MAX];
	OP_AUTO_CLOSE int fd =
		op_open_in_root(outside_root ? "" : s->finder->root, path, host_path);

	/* Report a lack of descriptors as an error, or the binary would seem to be missing. */
	if (fd < 0 && (errno == EMFILE || errno == ENFILE))
		return op_fail_errno(s->err, "cannot open %s", path);
	if (fd < 0)
		return 0;
	if (s->wanted->image->kind == OP_IMAGE_MODULE && is_compressed_module(path))
		return try_compressed_module(s, fd, path, host_path, outside_root);
	return try_open_file(s, &fd, path, host_path, outside_root);
}

/*
 * Path number @index of those to try: the image's name, then its other paths, then vmlinux for the
 * kernel. NULL after the last.
 */
static const char *path_at(const struct op_wanted_image *wanted, size_t index)
{
	if (index == 0)
		return wanted->image->name;
	if (index <= wanted->path_count)
		return wanted->paths[index - 1];
	return index == wanted->path_count + 1 && wanted->image->kind == OP_IMAGE_KERNEL ?
		       wanted->vmlinux :
		       NULL;
}

static int look_at_paths(struct search *s)
{
	const char *path;

	/* A name such as "vmlinux" is no path: it must not find a file in the working directory. */
	for (size_t i = 0; !is_finished(s) && (path = path_at(s->wanted, i)); i++)
		if (path[0] == '/')
			OP_TRY(try_file(s, path, false));
	return 0;
}

/* For a path ZIP!/MEMBER, look in the zip at that path and in those of its base name. */
static int look_in_zip(struct search *s, const char *path)
{
	for (const char *at = path; (at = strstr(at, OP_ZIP_SEPARATOR)); at++) {
		OP_AUTO_FREE char *zip = strndup(path, (size_t)(at - path));
		const char *member = at + strlen(OP_ZIP_SEPARATOR);

		if (!zip)
			return op_fail_memory(s->err);
		OP_TRY(try_zip_member(s, zip, member, false));
		for (const struct op_indexed_file *file =
			     op_file_index_find(&s->finder->index, op_base_name(zip), "");
		     file; file = file->next)
			OP_TRY(try_zip_member(s, file->path, member, true));
	}
	return 0;
}

static int look_in_zips(struct search *s)
{
	const char *path;

	OP_TRY(op_finder_make_index(s->finder, s->err));
	for (size_t i = 0; (path = path_at(s->wanted, i)); i++)
		if (path[0] == '/')
			OP_TRY(look_in_zip(s, path));
	return 0;
}

static int try_base_name(struct search *s, const char *path, const char *suffix)
{
	const struct op_indexed_file *file =
		op_file_index_find(&s->finder->index, op_base_name(path), suffix);

	if (is_finished(s))
		return 0;
	/*
	 * A foreign image has no identity to check, so open every file of that name: they must all
	 * be the same build.
	 */
	for (; file && !s->found.ambiguous && (s->wanted->foreign || !is_finished(s));
	     file = file->next)
		OP_TRY(try_file(s, file->path, true));
	return 0;
}

static bool lacks_ko(const struct op_image *image, const char *path)
{
	return image->kind == OP_IMAGE_MODULE && !op_has_suffix(path, ".ko") &&
	       !is_compressed_module(path);
}

static int look_in_image_paths(struct search *s)
{
	const char *path;

	OP_TRY(op_finder_make_index(s->finder, s->err));
	for (size_t i = 0; (path = path_at(s->wanted, i)); i++) {
		bool module = lacks_ko(s->wanted->image, path);

		OP_TRY(try_base_name(s, path, module ? ".ko" : ""));
		if (!s->wanted->foreign)
			OP_TRY(try_base_name(s, path, module ? ".ko.debug" : ".debug"));
	}
	return 0;
}

static int try_build_id(struct search *s, const char *directory, bool outside_root)
{
	static const char *const suffixes[] = { "", ".debug" };
	char path[PATH_MAX];

	for (size_t i = 0; i < OP_COUNT_OF(suffixes) && !is_finished(s); i++)
		if (op_build_id_path(directory, &s->wanted->image->id, suffixes[i], path))
			OP_TRY(try_file(s, path, outside_root));
	return 0;
}

static int look_by_build_id(struct search *s)
{
	char path[PATH_MAX];

	OP_TRY(try_build_id(s, OP_DEBUG_DIRECTORY, false));
	for (size_t i = 0; i < s->finder->image_path_count; i++)
		OP_TRY(try_build_id(s, s->finder->image_paths[i], true));
	/* A sysroot has its .build-id further down, in usr/lib/debug. */
	if (op_build_id_path("", &s->wanted->image->id, "", path))
		OP_TRY(try_base_name(s, path, ".debug"));
	return 0;
}

static bool has_build_id(const char *path, const struct op_id *wanted)
{
	char host_path[PATH_MAX];
	OP_AUTO_CLOSE int fd = op_open_in_root("", path, host_path);
	OP_AUTO(op_elf_deinit) struct op_elf elf = { 0 };
	struct op_id id;

	return fd >= 0 && op_elf_init_fd(&elf, fd, path, NULL) == 0 && op_elf_build_id(&elf, &id) &&
	       op_id_same_build(&id, wanted);
}

/* A kernel records no path, and build systems give its file many names, so every file is tried. */
static int look_for_kernel(struct search *s)
{
	const struct op_image *image = s->wanted->image;
	const struct op_file_index *index = &s->finder->index;

	if (image->kind != OP_IMAGE_KERNEL || s->wanted->foreign)
		return 0;
	for (size_t i = 0; i < op_file_index_name_count(index) && !is_finished(s); i++)
		for (const struct op_indexed_file *file = op_file_index_at(index, i);
		     file && !is_finished(s); file = file->next)
			if (has_build_id(file->path, &image->id))
				OP_TRY(try_file(s, file->path, true));
	return 0;
}

/* The usual places of a debug file, each as a prefix and a suffix for the binary's directory. */
static const char *const debug_places[][2] = { { "", "" },
					       { "", ".debug/" },
					       { OP_DEBUG_DIRECTORY, "" } };

static bool debug_file_path(const char *name, size_t place, char ret[PATH_MAX])
{
	const char *base = op_base_name(name);

	return name[0] == '/' &&
	       snprintf(ret, PATH_MAX, "%s%.*s%s%s.debug", debug_places[place][0],
			(int)(base - name), name, debug_places[place][1], base) < PATH_MAX;
}

static int look_for_orphaned_debug_file(struct search *s)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < OP_COUNT_OF(debug_places) && !s->found.binary; i++)
		if (!s->wanted->foreign && debug_file_path(s->wanted->image->name, i, path))
			OP_TRY(try_file(s, path, false));
	return 0;
}

static int try_supplier(struct search *s, enum op_supplier from, enum op_packed_role role)
{
	char path[PATH_MAX];
	OP_AUTO_CLOSE int fd = op_suppliers_open(&s->finder->suppliers, from, s->wanted->image,
						 role, s->err, path);

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	return try_open_file(s, &fd, path, path, true);
}

static int ask_suppliers(struct search *s)
{
	for (int from = 0; from < OP_SUPPLIER_COUNT && !s->wanted->foreign && !is_finished(s);
	     from++) {
		OP_TRY(try_supplier(s, from, OP_PACKED_BINARY));
		if (!s->found.binary)
			OP_TRY(try_supplier(s, from, OP_PACKED_DEBUG_FILE));
	}
	return 0;
}

/* The steps of a search, with the cheapest first. */
static int (*const sources[])(struct search *) = {
	look_at_paths,	  look_in_image_paths,		look_in_zips,
	look_by_build_id, look_for_orphaned_debug_file, look_for_kernel,
	ask_suppliers,
};

static bool can_have_file(const struct op_wanted_image *wanted)
{
	const struct op_image *image = wanted->image;

	return op_image_kind_has_file(image->kind) &&
	       (wanted->foreign || image->id.kind != OP_ID_SYNTHETIC);
}

int op_finder_find(struct op_finder *finder, const struct op_wanted_image *wanted,
		   struct op_error *err, struct op_found_image *ret)
{
	struct op_finder **tree =
		op_dict_find(&finder->tree_of_image, &wanted->image->id, sizeof(struct op_id));
	struct search s = { .finder = tree ? *tree : finder, .wanted = wanted, .err = err };

	for (size_t i = 0; i < OP_COUNT_OF(sources) && can_have_file(wanted) && !is_finished(&s);
	     i++) {
		int result = sources[i](&s);

		if (result < 0) {
			op_found_image_deinit(&s.found);
			return result;
		}
	}
	*ret = s.found;
	ret->root = s.finder->root;
	return 0;
}

static bool exists(const char *root, const char *path)
{
	char host_path[PATH_MAX];
	OP_AUTO_CLOSE int fd = op_open_in_root(root, path, host_path);

	return fd >= 0;
}

bool op_finder_may_have_debug_file(struct op_finder *finder, const struct op_image *image)
{
	char path[PATH_MAX];

	if (op_build_id_path(OP_DEBUG_DIRECTORY, &image->id, ".debug", path) &&
	    exists(finder->root, path))
		return true;
	for (size_t i = 0; i < finder->image_path_count; i++)
		if (op_build_id_path(finder->image_paths[i], &image->id, ".debug", path) &&
		    exists("", path))
			return true;
	for (size_t i = 0; i < OP_COUNT_OF(debug_places); i++)
		if (debug_file_path(image->name, i, path) && exists(finder->root, path))
			return true;
	if (op_finder_make_index(finder, NULL) < 0)
		return false;
	if (op_build_id_path("", &image->id, ".debug", path) &&
	    op_file_index_find(&finder->index, op_base_name(path), ""))
		return true;
	return op_file_index_find(&finder->index, op_base_name(image->name),
				  lacks_ko(image, image->name) ? ".ko.debug" : ".debug");
}

/* The file is taken to be the image. If it is not, then it would be of no use anyway. */
static bool leads_to_dwarf(const struct op_image *image, const char *path)
{
	char host_path[PATH_MAX];
	OP_AUTO_CLOSE int fd = op_open_in_root("", path, host_path);
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	const char *holder;

	if (fd < 0 || op_binary_open_known(fd, path, &image->id, NULL, &binary) < 0)
		return false;
	return op_binary_dwarf_fd(binary, "", &holder) >= 0;
}

bool op_finder_may_find_dwarf(struct op_finder *finder, const struct op_wanted_image *wanted)
{
	const char *path;

	if (wanted->foreign || op_finder_has_given_sources(finder) ||
	    op_finder_may_have_debug_file(finder, wanted->image))
		return true;
	for (size_t i = 0; (path = path_at(wanted, i)); i++)
		if (path[0] == '/' &&
		    (strstr(path, OP_ZIP_SEPARATOR) || leads_to_dwarf(wanted->image, path)))
			return true;
	return false;
}
