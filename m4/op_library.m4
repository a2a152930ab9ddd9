# SPDX-License-Identifier: GPL-2.0-or-later

# OP_FIND_LIBRARY(NAME, HEADER, LIBRARY, FUNCTION)
# Sets NAME_LIBS, which is empty if the library is missing. It links rather than asking
# pkg-config, because several of these libraries have no .pc file and a cross build has only
# a sysroot.
AC_DEFUN([OP_FIND_LIBRARY], [
	$1_LIBS=
	AC_CHECK_HEADER([$2], [AC_CHECK_LIB([$3], [$4], [$1_LIBS=-l$3])], [], [
		#include <setjmp.h>
		#include <stdarg.h>
		#include <stddef.h>
		#include <stdint.h>
	])
	AC_SUBST([$1_LIBS])
])

# OP_REQUIRE_LIBRARY(NAME, HEADER, LIBRARY, FUNCTION, DEBIAN-PACKAGE)
AC_DEFUN([OP_REQUIRE_LIBRARY], [
	OP_FIND_LIBRARY([$1], [$2], [$3], [$4])
	AS_IF([test -z "$$1_LIBS"],
		[AC_MSG_ERROR([lib$3 is missing: install $5, or run scripts/install-deps])])
])

# OP_OPTIONAL_LIBRARY(NAME, HEADER, LIBRARY, FUNCTION, DEBIAN-PACKAGE, WHAT-IT-IS-FOR, [quiet])
# Adds --without-LIBRARY, and HAVE_NAME as both a macro and an automake conditional. It warns of a
# missing library, unless it is told to be quiet.
AC_DEFUN([OP_OPTIONAL_LIBRARY], [
	AC_ARG_WITH([$3], [AS_HELP_STRING([--without-$3], [build without $6])])
	AS_IF([test "$with_$3" != no], [OP_FIND_LIBRARY([$1], [$2], [$3], [$4])])
	AS_IF([test -n "$$1_LIBS"], [AC_DEFINE([HAVE_$1], [1], [Define if lib$3 is used.])],
		[test "$with_$3" = yes], [AC_MSG_ERROR([lib$3 is missing: install $5])],
		[test "$with_$3" != no], [m4_ifblank([$7], [AC_MSG_WARN([building without $6: install $5])])])
	AM_CONDITIONAL([HAVE_$1], [test -n "$$1_LIBS"])
])
