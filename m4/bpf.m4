# SPDX-License-Identifier: GPL-2.0-or-later

# OP_FIND_BPF
# Adds --without-bpf, the automake conditional HAVE_BPF, and BPF_CC and BPF_CFLAGS. libbpf is loaded
# when it is first needed, so building takes only its headers. The program reads x86-64's registers.
AC_DEFUN([OP_FIND_BPF], [
	AC_ARG_WITH([bpf], [AS_HELP_STRING([--without-bpf], [leave out Python's and Node's functions])])
	AC_ARG_VAR([BPF_CC], [the clang that compiles the BPF program])
	have_bpf=no
	AS_IF([test "$with_bpf" != no], [
		AC_CHECK_DECL([__x86_64__], [
			AC_CHECK_PROGS([BPF_CC], [clang])
			AC_CHECK_DECL([bpf_object__next_program], [test -z "$BPF_CC" || have_bpf=yes], [],
				[#include <bpf/libbpf.h>])
			AS_IF([test $have_bpf = no], [AC_MSG_WARN(
				[building without Python's and Node's functions: install clang and libbpf-dev])])
		])
	])
	AS_IF([test "$with_bpf" = yes && test $have_bpf = no],
		[AC_MSG_ERROR([BPF needs x86-64, clang and libbpf-dev])])
	dnl For the BPF target, clang does not look in Debian's directory of each architecture.
	BPF_CFLAGS="-Wall -Wextra -idirafter /usr/include/x86_64-linux-gnu"
	AS_IF([test "$enable_werror" = yes], [BPF_CFLAGS="$BPF_CFLAGS -Werror"])
	AC_SUBST([BPF_CFLAGS])
	AM_CONDITIONAL([HAVE_BPF], [test $have_bpf = yes])
])
