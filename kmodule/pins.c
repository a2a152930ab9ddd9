// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The files that samples refer to; opsample.h declares the functions. The driver holds a reference
 * to each file (a pin), under an id, until the daemon has been given a descriptor for it. So a file
 * is found even if it was deleted, or its namespace has ended.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "opsample.h"

#define MAX_PINS 1024

/* A file's modification time and size. When either changes, the file gets a new id. */
struct content {
	struct timespec64 mtime;
	loff_t size;
};

struct pin {
	struct hlist_node node;
	struct file *file;
	struct content content;
	u32 id;
};

/*
 * A queue of pins. Those from `released` to `taken` have been given to the daemon, and those from
 * `taken` to `added` are waiting for it.
 */
struct opsample_pins {
	raw_spinlock_t lock;
	u32 released, taken, added;
	u32 last_id;
	DECLARE_HASHTABLE(by_dentry, 9);
	struct pin queue[MAX_PINS];
};

static struct content content_of(const struct file *file)
{
	const struct inode *inode = file_inode(file);

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
	struct timespec64 mtime = inode_get_mtime(inode);
#else
	struct timespec64 mtime = inode->i_mtime;
#endif

	/* On 32 bits, i_size_read() would wait for a writer that this interrupt has stopped. */
	return (struct content){ .mtime = mtime, .size = data_race(inode->i_size) };
}

static bool same_content(const struct content *a, const struct content *b)
{
	return a->size == b->size && timespec64_equal(&a->mtime, &b->mtime);
}

/* On overlayfs, the path that the process opened rather than the layer's own. */
static const struct path *path_of(struct file *file)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
	return file_user_path(file);
#else
	return &file->f_path;
#endif
}

struct opsample_pins *opsample_pins_create(void)
{
	struct opsample_pins *pins = kvzalloc(sizeof(*pins), GFP_KERNEL);

	if (pins)
		raw_spin_lock_init(&pins->lock);
	return pins;
}

void opsample_pins_destroy(struct opsample_pins *pins)
{
	pins->taken = pins->added;
	opsample_pins_release(pins);
	kvfree(pins);
}

static u32 add_pin(struct opsample_pins *pins, struct file *file, const struct content *content)
{
	struct pin *pin = &pins->queue[pins->added % MAX_PINS];

	if (pins->added - pins->released == MAX_PINS)
		return 0;
	pins->last_id = pins->last_id + 1 ?: 1;
	pin->id = pins->last_id;
	pin->file = get_file(file);
	pin->content = *content;
	hash_add(pins->by_dentry, &pin->node, (unsigned long)path_of(file)->dentry);
	pins->added++;
	return pin->id;
}

/*
 * The id for @file, which the caller keeps alive, or 0 if the table is full. Sets *@added if it is
 * new. Interrupts are off.
 */
u32 opsample_pin(struct opsample_pins *pins, struct file *file, bool *added)
{
	const struct path *path = path_of(file);
	struct content content = content_of(file);
	struct pin *pin;
	u32 id;

	raw_spin_lock(&pins->lock);
	hash_for_each_possible(pins->by_dentry, pin, node, (unsigned long)path->dentry) {
		if (path_equal(path_of(pin->file), path) && same_content(&pin->content, &content))
			break;
	}
	id = pin ? pin->id : add_pin(pins, file, &content);
	raw_spin_unlock(&pins->lock);
	*added |= !pin && id;
	return id;
}

u32 opsample_pins_waiting(struct opsample_pins *pins)
{
	u32 waiting;

	raw_spin_lock_irq(&pins->lock);
	waiting = pins->added - pins->taken;
	raw_spin_unlock_irq(&pins->lock);
	return waiting;
}

/* The session's lock keeps this from running at the same time as opsample_pins_release(). */
int opsample_pins_take(struct opsample_pins *pins, struct opsample_file __user *result)
{
	struct opsample_file taken = {};
	const struct pin *pin;
	struct content now;
	struct file *file;
	int fd, error;

	if (!opsample_pins_waiting(pins))
		return -ENOENT;
	pin = &pins->queue[pins->taken % MAX_PINS];
	now = content_of(pin->file);

	fd = get_unused_fd_flags(O_CLOEXEC);
	file = fd < 0 ? ERR_PTR(fd) :
			dentry_open(path_of(pin->file), O_RDONLY | O_LARGEFILE, current_cred());
	taken.id = pin->id;
	taken.fd = IS_ERR(file) ? PTR_ERR(file) : fd;
	taken.flags = same_content(&pin->content, &now) ? 0 : OPSAMPLE_FILE_CHANGED;

	error = copy_to_user(result, &taken, sizeof(taken)) ? -EFAULT : 0;
	if (!error && !IS_ERR(file)) {
		fd_install(fd, file);
	} else {
		if (!IS_ERR(file))
			fput(file);
		if (fd >= 0)
			put_unused_fd(fd);
	}
	if (!error) {
		raw_spin_lock_irq(&pins->lock);
		pins->taken++;
		raw_spin_unlock_irq(&pins->lock);
	}
	return error;
}

void opsample_pins_release(struct opsample_pins *pins)
{
	while (pins->released != pins->taken) {
		struct pin *pin = &pins->queue[pins->released % MAX_PINS];
		struct file *file = pin->file;

		raw_spin_lock_irq(&pins->lock);
		hash_del(&pin->node);
		pins->released++;
		raw_spin_unlock_irq(&pins->lock);
		fput(file);
	}
}
