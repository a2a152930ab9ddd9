// SPDX-License-Identifier: GPL-2.0-or-later
/* /dev/opsample: the file operations behind opsample_abi.h. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "opsample.h"

static_assert(sizeof(struct opsample_sampler) == 168);
static_assert(sizeof(struct opsample_config) == 24 + 168 * OPSAMPLE_MAX_SAMPLERS);
static_assert(sizeof(struct opsample_record) == 48);
static_assert(sizeof(struct opsample_area) == 32);

static atomic_t opened;

static int device_open(struct inode *inode, struct file *file)
{
	struct opsample_session *session;

	/*
	 * The device gives out descriptors for any process's files, and pids as the host sees them,
	 * so only the host's administrator may open it.
	 */
	if (!capable(CAP_SYS_ADMIN) || task_active_pid_ns(current) != &init_pid_ns)
		return -EPERM;
	if (atomic_cmpxchg(&opened, 0, 1))
		return -EBUSY;
	session = kzalloc(struct_size(session, cpus, nr_cpu_ids), GFP_KERNEL);
	if (session)
		session->pins = opsample_pins_create();
	if (!session || !session->pins) {
		kfree(session);
		atomic_set_release(&opened, 0);
		return -ENOMEM;
	}
	mutex_init(&session->lock);
	init_waitqueue_head(&session->readers);
	file->private_data = session;
	return nonseekable_open(inode, file);
}

/* Every mapping holds a reference to the file, so no ring is still mapped when this runs. */
static int device_release(struct inode *inode, struct file *file)
{
	struct opsample_session *session = file->private_data;

	opsample_stop(session);
	opsample_pins_destroy(session->pins);
	opsample_free_cpus(session);
	kfree(session);
	atomic_set_release(&opened, 0);
	return 0;
}

static int copy_out(void __user *to, const void *from, size_t len)
{
	return copy_to_user(to, from, len) ? -EFAULT : 0;
}

static int get_status(struct opsample_session *session, void __user *argument)
{
	struct opsample_status status = {
		.rings = atomic_read(&session->rings),
		.cpu_limit = nr_cpu_ids,
		.waiting_files = opsample_pins_waiting(session->pins),
		.failed_samplers = atomic_read(&session->failed_samplers),
	};

	return copy_out(argument, &status, sizeof(status));
}

static int dispatch(struct opsample_session *session, unsigned int command, void __user *argument)
{
	struct opsample_times times;

	switch (command) {
	case OPSAMPLE_GET_VERSION:
		return put_user(OPSAMPLE_ABI_VERSION, (u32 __user *)argument);
	case OPSAMPLE_CONFIGURE:
		if (session->configured)
			return -EBUSY;
		if (copy_from_user(&session->config, argument, sizeof(session->config)))
			return -EFAULT;
		return opsample_configure(session);
	case OPSAMPLE_START:
		return opsample_start(session);
	case OPSAMPLE_STOP:
		opsample_stop(session);
		return 0;
	case OPSAMPLE_GET_STATUS:
		return get_status(session, argument);
	case OPSAMPLE_GET_TIMES:
		opsample_get_times(session, &times);
		return copy_out(argument, &times, sizeof(times));
	case OPSAMPLE_TAKE_FILE:
		return opsample_pins_take(session->pins, argument);
	case OPSAMPLE_RELEASE_FILES:
		opsample_pins_release(session->pins);
		return 0;
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct opsample_session *session = file->private_data;
	int result;

	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	result = dispatch(session, command, (void __user *)argument);
	mutex_unlock(&session->lock);
	return result;
}

/*
 * This must not take the session's lock. It runs under mmap_lock, and the ioctls take the two locks
 * in the opposite order.
 */
static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct opsample_cpu *cpu;

	if (vma->vm_pgoff >= nr_cpu_ids)
		return -EINVAL;
	cpu = opsample_cpu_of(file->private_data, vma->vm_pgoff);
	if (!cpu)
		return -ENXIO;
	if (!(vma->vm_flags & VM_SHARED) ||
	    vma->vm_end - vma->vm_start != PAGE_SIZE + cpu->ring.size)
		return -EINVAL;
	return remap_vmalloc_range(vma, cpu->ring.header, 0);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct opsample_session *session = file->private_data;
	__poll_t ready = 0;
	int number;

	poll_wait(file, &session->readers, table);
	/* Pairs with wq_has_sleeper() in opsample_record(). */
	smp_mb();
	if (opsample_pins_waiting(session->pins))
		ready |= EPOLLPRI;
	for_each_possible_cpu(number) {
		const struct opsample_cpu *cpu = opsample_cpu_of(session, number);

		if (cpu && opsample_ring_wants_reader(&cpu->ring))
			return ready | EPOLLIN;
	}
	return ready;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "opsample",
	.mode = 0600,
	.fops = &operations,
};
module_misc_device(device);

MODULE_DESCRIPTION("Timer and PMU sampling for the opsample profiler");
MODULE_LICENSE("GPL");
